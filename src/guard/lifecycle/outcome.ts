import type { Call, Delivery } from "../../model/call.js";
import type { Claims, Outcome } from "../../model/receipt.js";
import { mayBeAnothersItem } from "../../verify/own-item.js";
import type { Verification } from "../../verify/verify-write.js";

export interface Conclusion {
  outcome: Outcome;
  /** The write may yet take effect, so nothing else may be sent under its lock. */
  unsettled: boolean;
  changed: Claims["changed"];
}

export const UNTESTED_REFUSAL =
  "The system answered with an error, but an error can follow a write that took effect, and no check can tell.";

type Write = Pick<Call, "delivery" | "refusalUnproved" | "idempotent" | "reply">;

/** What a write came to, from how it was delivered and what was read afterwards. */
export function outcomeOf(write: Write, verification: Verification): Conclusion {
  if (verification.committed !== undefined) return outcomeOfTransaction(verification);
  const { idempotent } = write;
  const delivery = isUntested(write, verification) ? "doubtful" : (write.delivery ?? "doubtful");
  // A record that was as wanted beforehand proves nothing about a write that adds up.
  const proved = verification.effectSeen && (idempotent || !verification.metBefore);
  const outcome = outcomeName(delivery, proved, verification);
  const addsUp = verification.evidence.some(({ adding, cumulative }) => adding ?? cumulative);
  // An item or a delta is no less missing because some other part of its record has changed.
  const missing =
    verification.findings.some(({ kind }) => kind === "missing_effect") ||
    (addsUp && !verification.moved) ||
    verification.evidence.some((each) => mayBeAnothersItem(each, write.reply));
  // Something else in the record does not show that a request with no reply is over: it could be another's work.
  const mayLand = outcome === "mismatch" && !proved && (missing || delivery === "doubtful");
  const known = outcome === "verified" || outcome === "mismatch" || outcome === "failed";
  return {
    outcome,
    unsettled: !idempotent && (outcome === "unknown" || mayLand),
    changed: known ? outcome !== "failed" && proved : null,
  };
}

/** A transaction that has ended cannot land later, whatever its reply was and whatever its rows show. */
function outcomeOfTransaction({ committed, error, findings, metBefore, asides }: Verification): Conclusion {
  if (!committed) return { outcome: "failed", unsettled: false, changed: false };
  if (findings.length > 0) return { outcome: "mismatch", unsettled: false, changed: false };
  const proved = error === undefined && !metBefore && asides.length === 0;
  return { outcome: proved ? "verified" : "unverified", unsettled: false, changed: proved || null };
}

/** Whether a refusal that nothing proves, of a write that must not run twice, has not been tested by a read either. */
function isUntested({ delivery, refusalUnproved, idempotent }: Write, { effectAbsent }: Verification): boolean {
  return delivery === "refused" && refusalUnproved === true && !idempotent && !effectAbsent;
}

function outcomeName(delivery: Delivery, proved: boolean, verification: Verification): Outcome {
  if (delivery === "never_left") return "failed";
  if (verification.error !== undefined) return "unknown";
  const agrees = verification.findings.length === 0;
  switch (delivery) {
    case "accepted":
      return agrees ? (proved ? "verified" : "unverified") : "mismatch";
    case "refused":
      if (proved && !verification.metBefore) return agrees ? "verified" : "mismatch";
      if (verification.moved && !agrees) return "mismatch";
      // The record changed, and a check that needs the result cannot say whose work that was.
      return verification.moved && !verification.effectSeen ? "unknown" : "failed";
    case "doubtful":
      if (proved) return agrees ? "verified" : "mismatch";
      return verification.moved && !agrees ? "mismatch" : "unknown";
  }
}

type Status = Pick<
  Call,
  "outcome" | "evidence" | "findings" | "otherChanges" | "unchecked" | "claims" | "unsettled" | "why"
>;

/** The fields of a write that a read of its records decides. */
export function statusAfter(call: Call, verification: Verification): Status {
  const { outcome, unsettled, changed } = outcomeOf(call, verification);
  const { error, evidence, findings, otherChanges, bookkeeping, unchecked } = verification;
  const read = error === undefined && verification.checksRead > 0;
  const spared =
    !findings.some(({ kind }) => kind === "extra_effect") && otherChanges.every((path) => bookkeeping.includes(path));
  const safe = call.claims.safe !== false && (read && outcome !== "unknown" ? spared : null);
  return {
    outcome,
    evidence,
    findings:
      outcome === "mismatch" || outcome === "unknown" ? findings : outcome === "unverified" ? verification.doubts : [],
    otherChanges,
    unchecked: unchecked.length > 0 && outcome !== "failed" && outcome !== "unknown" ? unchecked : undefined,
    claims: { ...call.claims, tried: changed || call.claims.tried, changed, safe },
    unsettled: unsettled || undefined,
    why: whyUnconfirmed(outcome, verification, isUntested(call, verification)),
  };
}

function whyUnconfirmed(
  outcome: Outcome,
  { error, effectSeen, findings, moved, doubts, asides, committed }: Verification,
  untested: boolean,
): string | undefined {
  if (committed === false) return "Its transaction was rolled back.";
  if (error !== undefined) return `The record could not be read afterwards: ${error}`;
  if (outcome !== "unknown" && outcome !== "unverified") return undefined;
  if (untested && !moved) return UNTESTED_REFUSAL;
  if (doubts.length > 0)
    return "The record holds another value than was sent. The system may have tidied it, or it may be wrong.";
  if (committed && asides.length > 0) return asides.join(" ");
  if (effectSeen) return "The record was already as wanted beforehand, so reading it proves nothing.";
  if (findings.length > 0) return "The record does not show it yet, but the request may still land.";
  const why = moved
    ? "The record has changed, and no check can tell whether this call changed it."
    : "No check can read this change back.";
  return (outcome === "unverified" ? [why, ...asides] : [why]).join(" ");
}
