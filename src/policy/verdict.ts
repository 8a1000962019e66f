import type { Requirement } from "../model/approval.js";
import { type Effect, enforced, type RuleHit } from "../model/receipt.js";
import type { Assessment, Charge } from "./rules.js";

/** Sums of doubles are a little off: 0.1 + 0.2 is more than 0.3. This is a thousandth of a cent in ten million. */
const ROUNDING_TOLERANCE = 1e-12;

export const IRREVERSIBLE: Requirement = { rule: "irreversible", message: "This action cannot be undone.", quorum: 1 };

export type Verdict = {
  action: "allow" | "defer" | "hold" | "deny";
  /** Every rule and limit that matched or failed, for the receipt. */
  hits: RuleHit[];
  /** What the agent is shown. Each has a message. */
  denials: RuleHit[];
  requirements: Requirement[];
};

/** `usage` says how much of each charge's limit is used already, by its key. */
export function computeVerdict(
  { hits: matched, charges }: Assessment,
  effect: Effect,
  usage: Record<string, number>,
): Verdict {
  const hits = [...matched, ...charges.filter((charge) => exceeds(charge, usage)).map((charge) => charge.hit)];

  const binding = enforced(hits);
  const stops = binding.filter((hit) => hit.then === "deny");
  if (stops.length > 0) {
    // A rule often fails only because of what another one denies, such as a record that does not exist.
    const real = stops.filter((hit) => hit.error === undefined);
    const denials = (real.length > 0 ? real : stops).map((hit) => ({
      ...hit,
      message: hit.message ?? `The rule "${hit.id}" does not allow this call.`,
    }));
    return { action: "deny", hits, denials, requirements: [] };
  }

  const requirements = binding.filter((hit) => hit.then === "hold" || hit.then === "confirm").map(requirementOf);
  const lifted = binding.some(
    (hit) => (hit.then === "auto_approve" || hit.then === "confirm") && hit.error === undefined,
  );
  if (effect === "irreversible" && !lifted) requirements.push({ ...IRREVERSIBLE });
  const defers = effect !== "read" && binding.some((hit) => hit.then === "defer");
  return { action: requirements.length > 0 ? "hold" : defers ? "defer" : "allow", hits, denials: [], requirements };
}

/** The most of its limit that may be used already, if the charge is to fit. */
export function ceilingOf({ amount, max }: Charge): number {
  return max * (1 + ROUNDING_TOLERANCE) - amount;
}

function exceeds(charge: Charge, usage: Record<string, number>): boolean {
  return (usage[charge.key] ?? 0) > ceilingOf(charge);
}

function requirementOf({ id, then, message, approvers, quorum }: RuleHit): Requirement {
  return {
    rule: id,
    message: message ?? `The rule "${id}" asks for ${then === "confirm" ? "the user's confirmation" : "an approval"}.`,
    ...(approvers && { approvers }),
    quorum: quorum ?? 1,
    ...(then === "confirm" && { confirm: true }),
  };
}
