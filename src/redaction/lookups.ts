import { findLookup, lookupOfFact, toolBehind, withSources } from "../config/lookup-names.js";
import type { Rulebook } from "../config/rulebook.js";
import type { Call } from "../model/call.js";
import { fieldsBelow, picksField, wholeAnswerOf } from "./fields.js";

/** What an agent's policies redact. */
export interface Redactions {
  redactions(tool: string): string[];
  everyRedaction: readonly string[];
}

/**
 * `fields`, with those of the tools behind `lookups`, under each name that they can have in the answers.
 * What is redacted from a read tool's result must not come out through a lookup that calls the tool.
 */
export function redactionsIn(
  lookups: readonly string[],
  fields: readonly string[],
  access: Redactions,
  rulebook: Rulebook,
): string[] {
  if (access.everyRedaction.length === 0) return [...fields];
  const tools = withSources(lookups, rulebook).flatMap((name) => toolBehind(name, rulebook) ?? []);
  const all = [...fields, ...tools.flatMap((tool) => access.redactions(tool))];
  const selects = (names: readonly string[]): string =>
    JSON.stringify(withSources(names, rulebook).map((name) => findLookup(name, rulebook)?.lookup.select?.source ?? ""));
  const bare = [...new Set(lookups)].filter((name) => picksField(all, selects([name]))).map(wholeAnswerOf);
  return [...new Set([...all, ...fieldsBelow(all, selects(lookups)), ...bare])];
}

/** For what belongs to no one tool, such as a run's terms: every redacted field, and every secret argument's name. */
export function allHiddenFields(access: Redactions, { adapters }: Rulebook): string[] {
  const entries = [...adapters.values()].flatMap(({ tools, undescribed }) => [
    ...[...tools.values()].flat(),
    undescribed,
  ]);
  return [...new Set([...access.everyRedaction, ...entries.flatMap(({ secretArgs }) => secretArgs)])];
}

/** What was redacted when the call was made, and what today's policies redact from it and from its lookups. */
export function hiddenFieldsOf(call: Call, access: Redactions, rulebook: Rulebook): string[] {
  const lookups = [...Object.keys(call.facts).map(lookupOfFact), ...call.evidence.flatMap((each) => each.lookups)];
  return redactionsIn(lookups, [...call.redact, ...access.redactions(call.tool)], access, rulebook);
}
