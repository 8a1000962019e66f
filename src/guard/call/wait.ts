import type { Call } from "../../model/call.js";
import { findCall, saveCall } from "../../store/calls.js";
import { endHold } from "../approvals/vote.js";
import type { GuardDeps } from "../deps.js";
import { opensWindow } from "../lifecycle/duplicates.js";
import { offTheClock } from "../off-the-clock.js";
import { POLL_MS } from "./claim.js";
import type { Work } from "./context.js";

const PROGRESS_EVERY_MS = 2000;

/**
 * Waits for a stored call's answer: for a person up to `approvals.wait`, for a running call up to the deadline.
 * Returns the call as it then stands.
 */
export async function follow(deps: GuardDeps, work: Work, first: Call): Promise<Call> {
  const { clock, wakeups } = deps;
  // Once approved, the call is run by the worker, which passes the upstream's progress and questions to this client.
  const leave = work.peer && wakeups.attend(first.id, offTheClock(clock, work, work.peer));
  try {
    return await poll(deps, work, first);
  } finally {
    leave?.();
  }
}

async function poll(deps: GuardDeps, work: Work, first: Call): Promise<Call> {
  const { clock, store, wakeups, settings, stopping } = deps;
  const { signal, peer, reading } = work;
  const personUntil = clock.now() + settings.approvals.waitMs;
  let [call, progress, progressAt] = [first, 0, 0];
  for (;;) {
    work.follows = call;
    const held = call.state === "held";
    const untilMs = work.asking > 0 ? Infinity : reading.from.untilMs;
    const leftMs = Math.min(untilMs, held ? personUntil : Infinity) - clock.now();
    if (call.state === "answered" || leftMs <= 0 || signal?.aborted) return call;
    if (stopping.aborted && (held || call.state === "approved")) return call;
    if (held && peer?.wantsProgress && clock.now() >= progressAt) {
      peer.notify("notifications/progress", {
        progress: ++progress,
        message: `Waiting for a person to decide ${call.approval}`,
      });
      progressAt = clock.now() + PROGRESS_EVERY_MS;
    }
    await wakeups.next(call.id, Math.min(POLL_MS, leftMs));
    call = (await findCall(store, call.id).catch(() => undefined)) ?? call;
  }
}

/** Takes a held call's final answer. Undefined if an identical call has had it already. */
export function collect({ store }: GuardDeps, id: string): Promise<Call | undefined> {
  return store.write(async (tx) => {
    const call = await findCall(tx, id);
    if (!call?.resultPending) return undefined;
    delete call.resultPending;
    if (opensWindow(call)) call.repeatUntil = tx.now + call.repeatWindowMs;
    await saveCall(tx, call);
    return call;
  });
}

/** Ends a hold whose caller left before hearing of it. */
export async function withdraw(deps: GuardDeps, id: string): Promise<Call | undefined> {
  const ended = await deps.store.write(async (tx) => {
    const call = await findCall(tx, id);
    if (call?.state !== "held" || call.polled) return undefined;
    delete call.resultPending;
    return endHold(deps, tx, { ...call, dropped: true }, "withdrawn");
  });
  deps.wakeups.wake(id);
  return ended;
}
