import type { Call, ClaimedCall, JournaledCall } from "../../model/call.js";
import type { Verification } from "../../verify/verify-write.js";
import { readBack } from "../call/read-back.js";
import type { GuardDeps } from "../deps.js";
import { contextFromStoredCall } from "../facts/stored-call.js";
import { commit } from "../lifecycle/commit.js";
import { commitOutcome } from "../lifecycle/commit-outcome.js";
import { transition } from "../lifecycle/transition.js";

/** Settles a call whose process died. What may have been sent is never sent again: it is read. */
export async function recover(deps: GuardDeps, orphan: ClaimedCall | JournaledCall): Promise<Call> {
  // It has not left, so whoever finishes its run can still send it.
  if (orphan.state === "claimed" && orphan.deferredAt !== undefined)
    return deps.store.write((tx) => commit(deps, tx, orphan, { type: "deferred", shares: [] }));
  if (orphan.state === "claimed" || orphan.effect === "read") return commitOutcome(deps, orphan, { type: "abandoned" });

  const { call } = transition(orphan, { type: "send_in_doubt" }, deps.store.now());
  const checks = await contextFromStoredCall(deps, call, "lookup");
  if ("error" in checks)
    return commitOutcome(deps, call, {
      type: "read_back",
      verification: unreadable(call, checks.error),
      recheckMs: [],
    });
  const verification = await readBack(deps.clock, checks, call);
  return commitOutcome(deps, call, { type: "read_back", verification, recheckMs: checks.entry.recheckMs });
}

function unreadable({ evidence }: Call, error: string): Verification {
  return {
    evidence,
    error,
    checksRead: 0,
    findings: [],
    doubts: [],
    asides: [],
    otherChanges: [],
    bookkeeping: [],
    effectSeen: false,
    metBefore: false,
    moved: false,
    unchecked: [],
    effectAbsent: false,
  };
}
