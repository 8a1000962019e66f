import type { AnsweredCall, ApprovedCall, ClaimedCall, DeferredCall, EarlyResult } from "../../../model/call.js";
import type { Share, Transition } from "../effects.js";
import { LEASE_MS } from "../leases.js";

// A deferred call has no lease and is never due. Only the end of its run moves it.

/** It keeps its shares of the limits while it waits, so that a run cannot defer more than it may send. */
export function deferred(
  call: ClaimedCall | ApprovedCall,
  { shares }: { shares: readonly Share[] },
  nowMs: number,
): Transition<DeferredCall> {
  const waiting = { state: "deferred", outcome: "deferred", owner: null, dueAt: null } as const;
  return {
    call: { ...call, ...waiting, deferredAt: call.deferredAt ?? nowMs, resultPending: undefined },
    effects: [{ type: "release_locks" }, { type: "spend", shares }, { type: "audit", entry: "call.deferred" }],
  };
}

/** Its run has passed. It goes through the pipeline again, and takes its shares anew. */
export function released(call: DeferredCall, { owner }: { owner: string }, nowMs: number): Transition<ClaimedCall> {
  return {
    call: { ...call, state: "claimed", outcome: "failed", owner, dueAt: nowMs + LEASE_MS },
    effects: [{ type: "refund" }],
  };
}

/** It ends unsent: its run did not pass, or the same write has been made meanwhile. */
export function discarded(
  call: DeferredCall,
  { result }: { result: EarlyResult },
  nowMs: number,
): Transition<AnsweredCall> {
  return {
    call: { ...call, ...result, state: "answered", answeredAt: nowMs },
    effects: [{ type: "refund" }, { type: "audit", entry: "call.answered" }],
  };
}
