import { lookupOfFact } from "../../config/lookup-names.js";
import type { Rulebook } from "../../config/rulebook.js";
import type { FactTable } from "../../expr/facts.js";
import type { Access } from "../../policy/access.js";
import { redactorFor } from "../../redaction/call.js";
import { redactionsIn } from "../../redaction/lookups.js";
import type { Redactor } from "../../redaction/redactor.js";

/** Redacts `fields`, and those of the lookups behind `facts`, from what was made from those facts. */
export function redactorOfFacts(
  facts: FactTable,
  fields: readonly string[],
  access: Access,
  rulebook: Rulebook,
): Redactor {
  return redactorFor(redactionsIn(Object.keys(facts).map(lookupOfFact), fields, access, rulebook), { facts });
}

/** Clears text that was made from `facts`, such as a rule's message. */
export function redactMessage(
  text: string,
  facts: FactTable,
  fields: readonly string[],
  access: Access,
  rulebook: Rulebook,
): string {
  return redactorOfFacts(facts, fields, access, rulebook).text(text);
}
