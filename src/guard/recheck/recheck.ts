import { canonical } from "../../base/json.js";
import type { AnsweredCall, Call } from "../../model/call.js";
import { isSuccess } from "../../model/receipt.js";
import { findCall } from "../../store/calls.js";
import { isLocked } from "../../store/locks.js";
import type { Store } from "../../store/store.js";
import { hasPostconditions } from "../../verify/recheck.js";
import type { GuardDeps } from "../deps.js";
import { type CheckContext, readLapses, verifyOnce } from "../facts/checks.js";
import { contextFromStoredCall } from "../facts/stored-call.js";
import { commit } from "../lifecycle/commit.js";
import type { RecheckReading, RecheckTrigger } from "../lifecycle/transitions/recheck.js";
import { showsOwnItem, unexplainedLapses } from "./attribute.js";

/** Reads a write's records again, stores what that shows, and returns the call as it then stands. */
export async function recheckCall(deps: GuardDeps, call: AnsweredCall, trigger: RecheckTrigger): Promise<Call> {
  if (trigger !== "scheduled" && whatToCheck(call) === undefined) return call;
  const checks = await contextFromStoredCall(deps, call, trigger === "scheduled" ? "lookup" : "run_verdict");
  const reading = "error" in checks ? checks : await readAgain(deps.store, checks, call);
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

/** Whether the write stands confirmed, and its adapter does not ask that it lasts. */
export async function needsNoRecheck(deps: GuardDeps, call: AnsweredCall): Promise<boolean> {
  if (!isSuccess(call.outcome) || call.findings.length > 0 || whatToCheck(call) === undefined) return false;
  const checks = await contextFromStoredCall(deps, call, "run_verdict");
  return !("error" in checks) && checks.entry.recheckMs.length === 0;
}

function whatToCheck(call: Call): "everything" | "added_item" | "postconditions" | undefined {
  if (call.resolution !== undefined || call.fixedByLaterWrite || call.sentAt === undefined) return undefined;
  if (call.evidence.length === 0) return undefined;
  if (call.outcome === "unknown" || call.unsettled) return "everything";
  if (call.outcome === "mismatch" && call.undoOf !== undefined) return "everything";
  // Without its lock, a delta in the record could be another write's.
  const cumulative = call.evidence.some((each) => each.cumulative === true);
  if (call.outcome === "mismatch" && !cumulative && call.supersededBy === undefined) {
    if (!call.evidence.some((each) => each.adding)) return "everything";
    // The item that was taken for its own, stored wrongly, may have been someone else's.
    if (!call.claims.changed) return "added_item";
  }
  return call.outcome !== "failed" && hasPostconditions(call.evidence) ? "postconditions" : undefined;
}

async function readAgain(store: Store, checks: CheckContext, call: Call): Promise<RecheckReading> {
  const what = whatToCheck(call);
  if (what === undefined) return undefined;
  if (what !== "postconditions") {
    const verification = await verifyOnce(checks, call);
    // A commit that is confirmed is settled, even if its rows cannot be read.
    if (verification.committed && call.unsettled) return { verification };
    if (verification.error !== undefined) return { error: verification.error };
    if (what === "everything" || (await showsOwnItem(store, call, verification))) return { verification };
  }
  const found = await readLapses(checks, call);
  if ("error" in found) return found;
  const lapses = await unexplainedLapses(store, call, found.value);
  return { lapses, partial: lapses.length < found.value.length };
}

function disagrees(reading: RecheckReading): boolean {
  if (reading === undefined || "error" in reading) return false;
  return ("lapses" in reading ? reading.lapses : reading.verification.findings).length > 0;
}

function statusKey({ outcome, unsettled, supersededBy }: Call): string {
  return canonical([outcome, unsettled ?? null, supersededBy ?? null]);
}
