import type { Adapter, Policy, ToolEntry } from "../config/rulebook.js";
import { RUN_FACTS } from "../expr/facts.js";
import { reaches } from "../expr/mentions.js";
import type { Expression, Names, Template } from "../expr/types.js";

type Source = Expression | Template | undefined;

/** Whether any expression reads an agent's earlier calls, or messages, which have a place among them. */
export function readsHistory(policies: readonly Policy[], adapters: Iterable<Adapter>): boolean {
  return (
    policies.some((policy) => mentioned(ofPolicy(policy), policy.names)) ||
    [...adapters].some(({ tools, names }) => mentioned([...tools.values()].flat().flatMap(ofEntry), names))
  );
}

function mentioned(sources: Source[], names: Names): boolean {
  return sources
    .flatMap((source) => (source && "expressions" in source ? source.expressions : (source ?? [])))
    .some((expression) => RUN_FACTS.some((name) => reaches(expression, names, name)));
}

function ofPolicy({ rules, limits, endState }: Policy): Source[] {
  return [
    ...rules.flatMap((rule) => [rule.when, rule.message]),
    ...limits.flatMap((limit) => [limit.when, limit.message, limit.sum, limit.by]),
    ...endState.flatMap((state) => [state.when, state.forEach, state.require, state.message]),
  ];
}

function ofEntry({ when, lock, summary, checks }: ToolEntry): Source[] {
  return [
    when,
    lock,
    summary,
    ...checks.flatMap((check) => [check.when, check.forEach, check.read, check.expect, check.adds, check.require]),
  ];
}
