import { findLookup, lookupOfFact, toolBehind, withSources } from "../../config/lookup-names.js";
import type { Rulebook } from "../../config/rulebook.js";
import type { FactTable } from "../../expr/facts.js";
import type { Access } from "../../policy/access.js";
import { valuesOf } from "../../redaction/call.js";
import { fieldsBelow } from "../../redaction/fields.js";
import { redactText } from "../../redaction/redact.js";
import { conditionText } from "../../verify/forms.js";

// What is redacted from a read tool's result must not come out through a lookup that calls the tool.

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

/** Redacts text that was made from `facts`, such as a rule's message. */
export function redactMessage(
  text: string,
  facts: FactTable,
  fields: readonly string[],
  access: Access,
  rulebook: Rulebook,
): string {
  return redactText(
    text,
    redactionsIn(Object.keys(facts).map(lookupOfFact), fields, access, rulebook),
    valuesOf(facts),
  );
}
