import { Refusal } from "../../base/refusal.js";
import type { Call } from "../../model/call.js";
import { findCall, insertCalls, latestCall, saveCall } from "../../store/calls.js";
import { takeLocks } from "../../store/locks.js";
import { isOpen } from "../../store/runs.js";
import type { GuardDeps } from "../deps.js";
import { type Relation, relationTo } from "../lifecycle/duplicates.js";
import { LEASE_MS } from "../lifecycle/leases.js";
import type { Turn } from "../waiting.js";
import { denial, DROPPED, type Ending, type Work } from "./context.js";

/** How often a waiting call looks at what other processes have done. */
export const POLL_MS = 100;

export type Claim = { relation: "new"; locked: boolean } | { relation: Exclude<Relation, "new">; earlier: Call };

/** Enters the call in the store unless it is there already. With `lockToo`, takes its locks if they are free. */
export function claim({ store, recorder }: GuardDeps, { call }: Work, lockToo: boolean): Promise<Claim> {
  // The reads that came before it are stored before it.
  void recorder.flush();
  return store.write(async (tx) => {
    if (!(await isOpen(tx, call.run))) throw new Refusal("conflict", "Its run has finished.");
    const earlier = await (call.callerKey === undefined
      ? latestCall(tx, "fingerprint", call.fingerprint ?? "")
      : latestCall(tx, "caller_key", call.callerKey));
    const relation = relationTo(earlier, call, tx.now);
    if (earlier && relation !== "new") {
      if (relation === "own" && earlier.state === "held" && !earlier.polled)
        await saveCall(tx, { ...earlier, polled: true });
      return { relation, earlier };
    }
    await insertCalls(tx, [{ ...call, dueAt: tx.now + LEASE_MS }]);
    return { relation: "new", locked: lockToo && (await takeLocks(tx, call.id, call.locks)).length === 0 };
  });
}

/** Waits for the writes ahead of it. A lock that an unsettled write keeps is not waited for. */
export async function lock({ store, clock, wakeups }: GuardDeps, work: Work, turn: Turn): Promise<Ending | undefined> {
  const { call, reading, signal } = work;
  let ahead = turn.ready !== undefined;
  void turn.ready?.then(() => {
    ahead = false;
    wakeups.wake(call.id);
  });
  while (clock.now() < reading.from.untilMs) {
    if (signal?.aborted) return DROPPED;
    if (!ahead) {
      const holders = await store.write(async (tx) => {
        // Whoever took the call over may have ended it, and then nobody would free these locks.
        if ((await findCall(tx, call.id))?.owner !== call.owner)
          throw new Error("its lease had passed to another process");
        const calls = [];
        for (const id of await takeLocks(tx, call.id, call.locks)) calls.push(await findCall(tx, id));
        return calls;
      });
      if (holders.length === 0) return undefined;
      const unsettled = holders.find((holder) => holder?.unsettled);
      if (unsettled) return blockedBy(unsettled);
    }
    await wakeups.next(call.id, POLL_MS);
  }
  return { outcome: "failed", class: "timeout", why: "Other writes to the same record were still running." };
}

function blockedBy({ id, exposedAs }: Call): Ending {
  return denial(
    "unsettled-write",
    `An earlier ${exposedAs} on the same record (${id}) is not confirmed and may still take effect. ` +
      "Do not send it again in any wording. It is being rechecked, and a person has been told.",
  );
}
