import type { Json } from "../base/json.js";
import type { Rulebook } from "../config/rulebook.js";
import type { FactTable } from "../expr/facts.js";
import type { Access } from "../policy/access.js";
import { fieldsBelow } from "../policy/fields.js";
import { redactText } from "../policy/redact.js";
import { conditionText } from "../verify/forms.js";
import { findLookup, lookupOfFact, toolBehind, withSources } from "./lookup-names.js";
import type { Work } from "./work.js";

// What is redacted from a read tool's result must not come out through a look-up that calls the tool.

/** `fields`, with those of the tools behind `lookups`, under each name that they can have in the answers. */
export function redactionsIn(
  lookups: readonly string[],
  fields: readonly string[],
  access: Access,
  rulebook: Rulebook,
): string[] {
  if (access.everyRedaction.length === 0) return [...fields];
  const sources = withSources(lookups, rulebook);
  const tools = sources.flatMap((name) => toolBehind(name, rulebook) ?? []);
  const all = [...fields, ...tools.flatMap((tool) => access.redactions(tool))];
  const selects = sources.flatMap((name) => findLookup(name, rulebook)?.lookup.select ?? []);
  return [...new Set([...all, ...fieldsBelow(all, selects.map(conditionText).join(" "))])];
}

/** Clears text that was made from `facts`, such as a rule's message. */
export function clearedOf(text: string, facts: FactTable, { call, access, reading }: Work): string {
  const fields = redactionsIn(Object.keys(facts).map(lookupOfFact), call.redact, access, reading.from.rulebook);
  return redactText(text, fields, valuesOf(facts));
}

export function valuesOf(facts: FactTable): Json[] {
  return Object.values(facts).map((fact) => ("value" in fact ? fact.value : null));
}
