import type { Call } from "../../model/call.js";
import type { Claims, Outcome } from "../../model/receipt.js";
import type { Verification } from "../../verify/verify-write.js";

export type Delivery = NonNullable<Call["delivery"]>;

export interface Conclusion {
  outcome: Outcome;
  /** The write may yet take effect, so nothing else may be sent under its lock. */
  unsettled: boolean;
  changed: Claims["changed"];
}

/** What a write came to, from how it was delivered and what was read afterwards. */
export function outcomeOf(delivery: Delivery, idempotent: boolean, verification: Verification): Conclusion {
  // A record that was as wanted beforehand proves nothing about a write that adds up.
  const proved = verification.effectSeen && (idempotent || !verification.metBefore);
  const outcome = name(delivery, proved, verification);
  const addsUp = verification.evidence.some(({ adding, cumulative }) => adding ?? cumulative);
  // An item or a delta is no less missing because some other part of its record has changed.
  const missing =
    verification.findings.some(({ kind }) => kind === "missing_effect") || (addsUp && !verification.moved);
  // Something else in the record does not show that a request with no reply is over: it could be another's work.
  const mayLand = outcome === "mismatch" && !proved && (missing || delivery === "doubtful");
  const known = outcome === "verified" || outcome === "mismatch" || outcome === "failed";
  return {
    outcome,
    unsettled: !idempotent && (outcome === "unknown" || mayLand),
    changed: known ? outcome !== "failed" && proved : null,
  };
}

function name(delivery: Delivery, proved: boolean, verification: Verification): Outcome {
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
