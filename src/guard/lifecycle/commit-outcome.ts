import { type Clock, sleep } from "../../base/clock.js";
import type { Log } from "../../base/log.js";
import { messageOf } from "../../base/problem.js";
import type { Call } from "../../model/call.js";
import { findCall } from "../../store/calls.js";
import type { Tx } from "../../store/transaction.js";
import { commit } from "./commit.js";
import type { LifecycleDeps } from "./deps.js";
import { LeaseLost } from "./leases.js";
import { type CallEvent, provisional, transition } from "./transition.js";
import type { CallWaiters } from "./waiters.js";

const TRIES = 3;
const RETRY_MS = 200;

export type OutcomeEvent = CallEvent<"stopped" | "rolled_back" | "abandoned" | "read_returned" | "read_back">;

interface OutcomeDeps extends LifecycleDeps {
  clock: Clock;
  log: Log;
  waiters: CallWaiters;
}

/**
 * Stores the outcome of a call whose lease this process has. If the store will not take it, the outcome is returned all
 * the same, since it is true; the lease then runs out and the call is settled from its intent.
 */
export async function commitOutcome(deps: OutcomeDeps, call: Call, event: OutcomeEvent): Promise<Call> {
  for (let tried = 1; ; tried++) {
    try {
      const stored = await deps.store.write((tx) => storeOutcome(deps, tx, call, event));
      deps.waiters.wake(call.id);
      return stored;
    } catch (error) {
      if (tried === TRIES) {
        deps.log.error({ call: call.id, error: messageOf(error) }, "could not store the outcome of a call");
        return unstoredOutcome(call, event, deps.store.now());
      }
      await sleep(deps.clock, RETRY_MS);
    }
  }
}

export function unstoredOutcome(call: Call, event: OutcomeEvent, nowMs: number): Call {
  return provisional(call, transition(call, event, nowMs).call);
}

async function storeOutcome(deps: LifecycleDeps, tx: Tx, call: Call, event: OutcomeEvent): Promise<Call> {
  try {
    return await commit(deps, tx, call, event);
  } catch (error) {
    if (!(error instanceof LeaseLost)) throw error;
  }
  // What this process saw replaces only a guess that nobody has acted on.
  const own = transition(call, event, tx.now);
  const theirs = await findCall(tx, call.id);
  if (theirs?.outcome !== "unknown" || theirs.resolution !== undefined || !isFirstHand(call)) return theirs ?? own.call;
  return commit(deps, tx, theirs, { type: "late_result", own });
}

/** Whether this process journaled the call, and so knows if it left and what the upstream said. */
function isFirstHand({ sentAt, delivery, attempts }: Call): boolean {
  return sentAt !== undefined && (delivery !== "doubtful" || attempts.length > 0);
}
