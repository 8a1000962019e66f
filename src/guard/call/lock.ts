import type { Turn } from "../../base/keyed-queue.js";
import type { Call, EarlyResult } from "../../model/call.js";
import { findCall, peeking } from "../../store/calls.js";
import { takeLocks } from "../../store/locks.js";
import { missingLocks } from "../facts/lock-updater.js";
import { CANCELLED, denial } from "../lifecycle/early-results.js";
import { LeaseLost } from "../lifecycle/leases.js";
import { POLL_MS } from "../lifecycle/waiters.js";
import type { CallContext } from "./context.js";

/** Waits for the writes ahead of it. A lock that an unsettled write keeps is not waited for. */
export async function acquireLocks(context: CallContext, call: Call, turn: Turn): Promise<EarlyResult | undefined> {
  const { deps, deadline, signal } = context;
  const { store, clock, waiters } = deps;
  let ahead = turn.ready !== undefined;
  void turn.ready?.then(() => {
    ahead = false;
    waiters.wake(call.id);
  });
  while (clock.now() < deadline.untilMs) {
    if (signal?.aborted) return CANCELLED;
    let awaited = call.id;
    if (!ahead) {
      await deps.lockUpdater.ready(deps);
      const reloaded = call.locks.length > 0 && call.rulebook !== deps.registry.rulebook.hash;
      const keys = reloaded ? [...call.locks, ...((await missingLocks(deps, call)) ?? [])] : call.locks;
      const holders = await store.write(async (tx) => {
        // Whoever took the call over may have ended it, and then nobody would free these locks.
        if ((await findCall(tx, call.id))?.owner !== call.owner) throw new LeaseLost();
        const calls = [];
        for (const id of await takeLocks(tx, call.id, keys)) calls.push(await findCall(peeking(tx), id));
        return calls;
      });
      if (holders.length === 0) return undefined;
      const unsettled = holders.find((holder) => holder?.unsettled);
      if (unsettled) return blockedBy(unsettled);
      awaited = holders[0]?.id ?? awaited;
    }
    await waiters.next(awaited, POLL_MS);
  }
  return { outcome: "failed", class: "timeout", why: "Other writes to the same record were still running." };
}

function blockedBy({ id, exposedAs }: Call): EarlyResult {
  return denial(
    "unsettled-write",
    `An earlier ${exposedAs} on the same record (${id}) is not confirmed and may still take effect. ` +
      "Do not send it again in any wording. It has an open incident, which a later read or a person will settle.",
  );
}
