import { canonical } from "../../base/json.js";
import type { Call } from "../../model/call.js";
import type { Finding } from "../../model/receipt.js";
import { findCall, saveCall } from "../../store/calls.js";
import { isLocked } from "../../store/locks.js";
import type { Tx } from "../../store/transaction.js";
import type { Purpose } from "../../upstream/connection.js";
import { covered } from "../../verify/paths.js";
import { hasPostconditions, recheck } from "../../verify/recheck.js";
import type { Verification } from "../../verify/verify-write.js";
import { applyJudgement, readOnce, resultOf } from "../call/read-back.js";
import type { GuardDeps } from "../deps.js";
import { revisit, type Revisited } from "../facts/stored-call.js";
import { auditCall } from "../lifecycle/audit.js";
import { followUp, plan } from "../lifecycle/commit.js";
import { opensWindow } from "../lifecycle/duplicates.js";
import { MAX_UNREADABLE, unreadableStreak } from "../lifecycle/incidents.js";
import { scheduleFor } from "../lifecycle/schedule.js";

const AFTER_RIVAL_MS = 1000;
const AFTER_UNREADABLE_MS = 30_000;
const RECHECKS_KEPT = 20;

type Seen = { verification: Verification } | { lapses: Finding[] } | { error: string } | undefined;

/** `scheduled`: its turn has come. `final`: its run is finishing. `early`: the agent wants to know. */
export type Occasion = "scheduled" | "final" | "early";

/** Reads a write's records again, stores what that shows, and returns the call as it then stands. */
export async function recheckCall(deps: GuardDeps, call: Call, occasion: Occasion): Promise<Call> {
  const purpose: Purpose = occasion === "scheduled" ? "lookup" : "run_verdict";
  if (occasion !== "scheduled" && wanted(call) === undefined) return call;
  const revisited = await revisit(deps, call, purpose);
  const seen = "error" in revisited ? revisited : await look(call, revisited);
  const recheckMs = "error" in revisited ? [] : revisited.entry.recheckMs;
  const stored = await deps.store.write(async (tx) => {
    const now = await findCall(tx, call.id);
    if (now?.state !== "answered" || now.resolution !== undefined) return now ?? call;
    const due = now.schedule?.filter((at) => occasion !== "scheduled" || at > tx.now) ?? [];
    if (occasion === "scheduled") now.owner = null;
    // Another write to the record was running or has just ended, so what was read may be its work.
    const rival =
      stateOf(now) !== stateOf(call) ||
      (occasion === "scheduled" && disagrees(seen) && !now.unsettled && (await isLocked(tx, now.locks)));
    if (rival) plan(now, occasion === "scheduled" ? [tx.now + AFTER_RIVAL_MS, ...due] : due);
    else await enter(deps, tx, now, seen, { due, recheckMs, occasion });
    await saveCall(tx, now);
    return now;
  });
  deps.wakeups.wake(call.id);
  return stored;
}

/** `settle`: judge it anew, with all its checks. `last`: test only what should last. */
function wanted(call: Call): "settle" | "last" | undefined {
  if (
    call.resolution !== undefined ||
    call.fixedByLaterWrite ||
    call.sentAt === undefined ||
    call.evidence.length === 0
  )
    return undefined;
  if (call.outcome === "unknown" || call.unsettled) return "settle";
  // Without its lock, a delta in the record could be another write's.
  const cumulative = call.evidence.some((each) => each.cumulative === true || each.adding === true);
  if (call.outcome === "mismatch" && !cumulative && call.supersededBy === undefined) return "settle";
  return call.outcome !== "failed" && hasPostconditions(call.evidence) ? "last" : undefined;
}

async function look(call: Call, { entry, names, reading }: Revisited): Promise<Seen> {
  switch (wanted(call)) {
    case undefined:
      return undefined;
    case "settle": {
      const verification = await readOnce(call, entry, names, reading);
      return verification.error === undefined ? { verification } : { error: verification.error };
    }
    case "last": {
      const found = await reading.with((context) => recheck(entry, names, context, call.evidence), {
        result: resultOf(call),
      });
      return "error" in found ? found : { lapses: found.value };
    }
  }
}

interface Timing {
  due: number[];
  recheckMs: readonly number[];
  occasion: Occasion;
}

async function enter(
  deps: GuardDeps,
  tx: Tx,
  call: Call,
  seen: Seen,
  { due, recheckMs, occasion }: Timing,
): Promise<void> {
  if (seen === undefined) return plan(call, []);
  const was = { outcome: call.outcome, unsettled: call.unsettled, persists: call.claims.persists };
  const note = (result: Call["rechecks"][number]["result"], findings: Finding[], error?: string): void => {
    call.rechecks = [...call.rechecks, { at: tx.now, result, findings, ...(error !== undefined && { error }) }].slice(
      -RECHECKS_KEPT,
    );
  };
  let schedule = due;

  if ("error" in seen) {
    note("unreadable", [], seen.error);
    const again = occasion === "scheduled" && unreadableStreak(call) < MAX_UNREADABLE;
    if (again) schedule = [tx.now + AFTER_UNREADABLE_MS, ...due].sort((a, b) => a - b);
  } else if ("verification" in seen) {
    settle(call, seen.verification);
    note(call.outcome === "unknown" || call.outcome === "mismatch" ? "disagreed" : "agreed", call.findings);
  } else {
    note(seen.lapses.length > 0 ? "disagreed" : "agreed", seen.lapses);
    takeLapses(call, seen.lapses, due.length === 0 && occasion !== "early");
  }

  const confirmed = call.outcome !== was.outcome && call.outcome !== "mismatch";
  plan(call, confirmed ? scheduleFor(call, recheckMs, tx.now) : schedule);
  if (call.outcome === "failed") delete call.repeatUntil;
  else if (was.unsettled && !call.unsettled && opensWindow(call)) call.repeatUntil = tx.now + call.repeatWindowMs;
  await followUp(deps, tx, call);
  if (call.outcome !== was.outcome || call.claims.persists !== was.persists) auditCall(tx, "call.changed", call);
}

function settle(call: Call, verification: Verification): void {
  const { unsettled, findings: earlier } = call;
  // Once the lock is gone, other fields change for other reasons.
  const ours = ({ kind, path }: Finding): boolean =>
    kind !== "extra_effect" || unsettled === true || earlier.some((finding) => finding.path === path);
  const findings = verification.findings.filter(ours);
  applyJudgement(call, {
    ...verification,
    findings,
    otherChanges: unsettled ? verification.otherChanges : (call.otherChanges ?? []),
  });
  // Only its effect, or a refusal that left no trace, shows that nothing is still on its way.
  if (unsettled && call.outcome === "mismatch" && !call.claims.changed) call.unsettled = true;
  if (!unsettled) delete call.unsettled;
}

function takeLapses(call: Call, lapses: Finding[], last: boolean): void {
  if (call.outcome !== "mismatch") {
    call.findings = lapses;
    if (lapses.length > 0) call.claims = { ...call.claims, persists: false };
    else if (last && call.claims.persists === null) call.claims = { ...call.claims, persists: true };
    return;
  }
  const tested = call.evidence.flatMap(({ lasting }) =>
    lasting.flatMap((each) => (each.kind === "field" ? [each.path] : [])),
  );
  if (lapses.length > 0 || !call.findings.every(({ path }) => covered(tested, path))) return;
  call.outcome = "verified";
  call.findings = [];
  call.claims = { ...call.claims, changed: true };
}

function disagrees(seen: Seen): boolean {
  if (seen === undefined || "error" in seen) return false;
  return ("lapses" in seen ? seen.lapses : seen.verification.findings).length > 0;
}

function stateOf({ outcome, unsettled, supersededBy }: Call): string {
  return canonical([outcome, unsettled ?? null, supersededBy ?? null]);
}
