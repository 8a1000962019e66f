import { canonical } from "../../base/json.js";
import type { AnsweredCall, Call } from "../../model/call.js";
import { findCall } from "../../store/calls.js";
import { isLocked } from "../../store/locks.js";
import { hasPostconditions, recheck } from "../../verify/recheck.js";
import type { GuardDeps } from "../deps.js";
import { type CheckContext, resultOf, verifyOnce } from "../facts/checks.js";
import { contextFromStoredCall } from "../facts/stored-call.js";
import { commit } from "../lifecycle/commit.js";
import type { RecheckReading, RecheckTrigger } from "../lifecycle/transitions/recheck.js";

/** Reads a write's records again, stores what that shows, and returns the call as it then stands. */
export async function recheckCall(deps: GuardDeps, call: AnsweredCall, trigger: RecheckTrigger): Promise<Call> {
  if (trigger !== "scheduled" && whatToCheck(call) === undefined) return call;
  const checks = await contextFromStoredCall(deps, call, trigger === "scheduled" ? "lookup" : "run_verdict");
  const reading = "error" in checks ? checks : await readAgain(checks, call);
  const recheckMs = "error" in checks ? [] : checks.entry.recheckMs;
  const stored = await deps.store.write(async (tx) => {
    const current = await findCall(tx, call.id);
    if (current?.state !== "answered" || current.resolution !== undefined) return current ?? call;
    const raced =
      statusKey(current) !== statusKey(call) ||
      (trigger === "scheduled" && disagrees(reading) && !current.unsettled && (await isLocked(tx, current.locks)));
    return commit(deps, tx, current, { type: "rechecked", trigger, reading, raced, recheckMs });
  });
  deps.waiters.wake(call.id);
  return stored;
}

function whatToCheck(call: Call): "everything" | "postconditions" | undefined {
  if (call.resolution !== undefined || call.fixedByLaterWrite || call.sentAt === undefined) return undefined;
  if (call.evidence.length === 0) return undefined;
  if (call.outcome === "unknown" || call.unsettled) return "everything";
  // Without its lock, a delta in the record could be another write's.
  const cumulative = call.evidence.some((each) => each.cumulative === true || each.adding === true);
  if (call.outcome === "mismatch" && !cumulative && call.supersededBy === undefined) return "everything";
  return call.outcome !== "failed" && hasPostconditions(call.evidence) ? "postconditions" : undefined;
}

async function readAgain(checks: CheckContext, call: Call): Promise<RecheckReading> {
  switch (whatToCheck(call)) {
    case undefined:
      return undefined;
    case "everything": {
      const verification = await verifyOnce(checks, call);
      return verification.error === undefined ? { verification } : { error: verification.error };
    }
    case "postconditions": {
      const { entry, names, facts } = checks;
      const found = await facts.evaluate((context) => recheck(entry, names, context, call.evidence), {
        result: resultOf(call),
      });
      return "error" in found ? found : { lapses: found.value };
    }
  }
}

function disagrees(reading: RecheckReading): boolean {
  if (reading === undefined || "error" in reading) return false;
  return ("lapses" in reading ? reading.lapses : reading.verification.findings).length > 0;
}

function statusKey({ outcome, unsettled, supersededBy }: Call): string {
  return canonical([outcome, unsettled ?? null, supersededBy ?? null]);
}
