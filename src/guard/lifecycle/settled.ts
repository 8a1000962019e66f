import type { Clock } from "../../base/clock.js";
import type { Call } from "../../model/call.js";
import { findCall } from "../../store/calls.js";
import type { Store } from "../../store/store.js";
import { LEASE_MS } from "./leases.js";
import { type CallWaiters, POLL_MS } from "./waiters.js";

interface Deps {
  store: Store;
  clock: Clock;
  waiters: CallWaiters;
  settings: { deadlineMs: number };
  stopping: AbortSignal;
}

export function isRunning({ state }: Call): boolean {
  return state === "claimed" || state === "approved" || state === "journaled";
}

/** A stored call once no process is running it. It waits long enough for a dead process's call to be taken over. */
export async function settled(
  { store, clock, waiters, settings, stopping }: Deps,
  id: string,
): Promise<Call | undefined> {
  for (const untilMs = clock.now() + 2 * (settings.deadlineMs + LEASE_MS); ; await waiters.next(id, POLL_MS)) {
    const call = await findCall(store, id);
    if (!call || !isRunning(call) || clock.now() >= untilMs) return call;
    if (stopping.aborted) throw new Error("the proxy is shutting down");
  }
}
