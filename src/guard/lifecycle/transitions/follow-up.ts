import type { AnsweredCall, Call } from "../../../model/call.js";
import type { Resolution } from "../../../model/receipt.js";
import { isOtherAccount } from "../../../verify/other-account.js";
import { hasPostconditions } from "../../../verify/recheck.js";
import { replacesUnread, supersede } from "../../../verify/supersede.js";
import { opensWindow } from "../duplicates.js";
import { type StoreEffect, type Transition, when } from "../effects.js";
import { incidentKindFor } from "../incident-kind.js";
import { scheduled } from "../schedule.js";

// The transitions of a call that has its answer.

type Change = Transition<AnsweredCall>;

/** What a new outcome means for locks, limits, earlier writes and incidents. */
export function effectsOfOutcome(call: AnsweredCall): StoreEffect[] {
  const { outcome, unsettled } = call;
  const landed = call.sentAt !== undefined && outcome !== "failed" && !unsettled;
  return [
    ...when(!unsettled && call.locks.length > 0, { type: "release_locks" }),
    ...when(outcome === "failed" && (call.effect !== "read" || !call.claims.tried), { type: "refund" }),
    ...when(landed && (call.rechecks.length > 0 || call.incident !== undefined), { type: "remove_marks" }),
    ...when(landed && outcome === "verified" && call.undoOf, { type: "mark_undone" }),
    ...when(landed && outcome === "verified", { type: "supersede_earlier" }),
    ...when(landed && canBeSuperseded(call), { type: "add_marks" }),
    { type: "sync_incident" },
  ];
}

/** The agent has the final answer of its hold, so the repeat window starts now. */
export function collected(call: AnsweredCall, _: object, nowMs: number): Change {
  const repeatUntil = opensWindow(call) ? nowMs + call.repeatWindowMs : call.repeatUntil;
  return { call: { ...call, resultPending: undefined, repeatUntil }, effects: [] };
}

/** A later write to one of its records was verified. */
export function superseded(earlier: AnsweredCall, { later }: { later: Call }): Change {
  // A write that a recheck finds late may be older than the others on its record.
  if (earlier.undecryptable || (earlier.sentAt ?? 0) > (later.sentAt ?? 0)) return { call: earlier, effects: [] };
  const otherAccount = isOtherAccount(earlier, later);
  // What went wrong in one account is cleared only by a read through that account.
  if (otherAccount && incidentKindFor(earlier) !== undefined) return { call: earlier, effects: [] };
  const { evidence, touched, overwritten, mended } = supersede(
    earlier.evidence,
    later.evidence,
    later.id,
    otherAccount,
  );
  const replaced =
    earlier.idempotent && earlier.outcome === "unknown" && replacesUnread(earlier.evidence, later.evidence);
  if (!touched && !replaced) return { call: earlier, effects: [] };

  const fixed =
    incidentKindFor(earlier) !== undefined &&
    (earlier.outcome === "verified" ? !hasPostconditions(evidence) : mended || replaced);
  const call: AnsweredCall = {
    ...earlier,
    evidence,
    supersededBy: later.id,
    ...(overwritten && { overwritten, repeatUntil: undefined }),
    ...(fixed && { fixedByLaterWrite: true }),
  };
  const spent = !canBeSuperseded(call);
  return {
    call: spent && call.owner === null ? { ...call, ...scheduled([]) } : call,
    effects: [
      ...when(fixed, { type: "sync_incident" }, { type: "audit", entry: "call.changed" }),
      ...when(spent, { type: "remove_marks" }),
    ],
  };
}

/** A person has resolved its incident. That ends its rechecks and frees its locks. */
export function resolved(earlier: AnsweredCall, { resolution }: { resolution: Resolution }, nowMs: number): Change {
  const call: AnsweredCall = { ...earlier, ...scheduled([]), resolution, unsettled: undefined, owner: null };
  const effects: StoreEffect[] = [
    { type: "release_locks" },
    { type: "remove_marks" },
    { type: "audit", entry: "call.changed" },
  ];
  if (incidentKindFor(earlier) === "not_run") return { call, effects };
  if (resolution === "not_applied") {
    const why = "A person has confirmed that it did not take effect. It may be sent again.";
    const claims = { ...call.claims, changed: false };
    return {
      call: { ...call, outcome: "failed", why, claims, repeatUntil: undefined, resultPending: undefined },
      effects: [{ type: "refund" }, ...effects],
    };
  }
  // Only a read makes a call `verified`.
  const outcome = resolution === "applied" && call.outcome !== "verified" ? "unverified" : call.outcome;
  const repeatUntil = earlier.unsettled ? nowMs + call.repeatWindowMs : call.repeatUntil;
  return { call: { ...call, outcome, repeatUntil }, effects };
}

export function incidentOpened(call: AnsweredCall, { incident }: { incident: string }): Change {
  return { call: { ...call, incident }, effects: [] };
}

/** Whether a later write could still supersede or fix something of this one. */
function canBeSuperseded(call: Call): boolean {
  return hasPostconditions(call.evidence) || incidentKindFor(call) !== undefined;
}
