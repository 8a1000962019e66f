import type { Claims, Outcome } from "../base/receipt.js";
import type { Call } from "../store/records.js";
import type { Judgement } from "../verify/judge.js";

export type Delivery = NonNullable<Call["delivery"]>;

export interface Conclusion {
  outcome: Outcome;
  /** The write may yet take effect, so nothing else may be sent under its lock. */
  unsettled: boolean;
  changed: Claims["changed"];
}

/** What a write came to, from how it was delivered and what was read afterwards. */
export function outcomeOf(delivery: Delivery, idempotent: boolean, judgement: Judgement): Conclusion {
  // A record that was as wanted beforehand proves nothing about a write that adds up.
  const proved = judgement.effectSeen && (idempotent || !judgement.metBefore);
  const outcome = name(delivery, proved, judgement);
  const addsUp = judgement.evidence.some(({ adding, cumulative }) => adding ?? cumulative);
  // An item or a delta is no less missing because some other part of its record has changed.
  const missing = judgement.findings.some(({ kind }) => kind === "missing_effect") || (addsUp && !judgement.moved);
  // Something else in the record does not show that a request with no reply is over: it could be another's work.
  const mayLand = outcome === "mismatch" && !proved && (missing || delivery === "doubtful");
  const known = outcome === "verified" || outcome === "mismatch" || outcome === "failed";
  return {
    outcome,
    unsettled: !idempotent && (outcome === "unknown" || mayLand),
    changed: known ? outcome !== "failed" && proved : null,
  };
}

function name(delivery: Delivery, proved: boolean, judgement: Judgement): Outcome {
  if (delivery === "never_left") return "failed";
  if (judgement.error !== undefined) return "unknown";
  const agrees = judgement.findings.length === 0;
  switch (delivery) {
    case "accepted":
      return agrees ? (proved ? "verified" : "unverified") : "mismatch";
    case "refused":
      if (proved && !judgement.metBefore) return agrees ? "verified" : "mismatch";
      if (judgement.moved && !agrees) return "mismatch";
      // The record changed, and a check that needs the result cannot say whose work that was.
      return judgement.moved && !judgement.effectSeen ? "unknown" : "failed";
    case "doubtful":
      if (proved) return agrees ? "verified" : "mismatch";
      return judgement.moved && !agrees ? "mismatch" : "unknown";
  }
}
