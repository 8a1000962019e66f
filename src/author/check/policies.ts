import type { Problem } from "../../base/problem.js";
import type { EndState, Limit, Policy, Rule } from "../../config/rulebook.js";
import { ROW_FACTS } from "../../expr/facts.js";
import { reaches, walkThroughLets } from "../../expr/mentions.js";
import type { CatalogTool } from "../../policy/catalog.js";
import { possibleEntries } from "../../policy/entry.js";
import { isResourceOrPrompt } from "../../policy/unknown-tools.js";
import { contradicted } from "./contradiction.js";
import { reachesUnlisted, toolsNamed, unknownTools } from "./patterns.js";
import { patternsOnSql } from "./sql-patterns.js";
import { ANY } from "./type.js";
import type { Typing } from "./typing.js";
import { endStatesOnDeferredCalls } from "./undo.js";

/** Types a policy's expressions, and gives what else is wrong with it. */
export function checkPolicy(policy: Policy, typing: Typing): Problem[] {
  const rules = [...policy.rules, ...policy.limits];
  const redacted = policy.redact
    .flatMap(({ tools }) => tools)
    .filter(({ text }) => !isResourceOrPrompt(text, typing.rulebook, [...typing.tools.values()]));
  const patterns = [...policy.allow, ...rules.flatMap(({ tools }) => tools), ...redacted];
  for (const state of policy.endState) typeEndState(state, policy, typing);
  return [
    ...unknownTools(patterns, typing),
    ...rules.flatMap((rule) => checkRule(rule, policy, typing) ?? []),
    ...endStatesOnDeferredCalls(policy, typing),
    ...rules.flatMap((rule) => patternsOnSql(rule.when, policy.names, toolsNamed(rule.tools, typing))),
    ...rules.flatMap((rule) => rowsOfOtherTools(rule, policy, typing) ?? []),
    ...unusedLets(policy),
  ];
}

function checkRule(rule: Rule | Limit, policy: Policy, typing: Typing): Problem | undefined {
  const tools = toolsNamed(rule.tools, typing);
  const allowed = toolsNamed(
    typing.rulebook.policies.flatMap(({ allow }) => allow),
    typing,
  );
  const reached = tools.filter((tool) => typeRule(rule, policy, tool, allowed.includes(tool), typing));
  if (tools.length === 0 || rule.tools.some((pattern) => reachesUnlisted(pattern, typing))) return undefined;

  const never = (why: string, hint: string): Problem => ({
    severity: "warning",
    message: `"${rule.id}" ${why}`,
    hint,
    at: rule.at,
  });
  const subject = rule.when && contradicted(rule.when.tree);
  if (subject)
    return never(`can never match: no value of ${subject} meets all of its conditions`, 'did you mean "||"?');
  if (reached.length === 0)
    return never("can never match: its condition is false for each of its tools", 'compare "when" with "tools"');
  if (!reached.some((tool) => allowed.includes(tool))) {
    return never(
      "can never match: no policy allows any of its tools",
      `add ${reached[0]?.id} to "allow", or remove it`,
    );
  }
  if (
    rule.then === "auto_approve" &&
    !reached.flatMap(possibleEntries).some(({ effect }) => effect === "irreversible")
  ) {
    return never(
      "has no effect: none of its tools is irreversible",
      "auto_approve lifts no other hold; narrow the rule that holds",
    );
  }
  return undefined;
}

function rowsOfOtherTools(
  { id, when, tools, at }: Rule | Limit,
  { names }: Policy,
  typing: Typing,
): Problem | undefined {
  const fact = ROW_FACTS.find((name) => when && !names.lets.has(name) && reaches(when, names, name));
  const other = toolsNamed(tools, typing).find(({ adapter }) => !adapter.sqlTools);
  if (!fact || !other) return undefined;
  const hint = 'name only the tools of a "sql" upstream with "tools: true"';
  return { severity: "warning", message: `"${id}" reads ${fact}, which ${other.id} does not have`, hint, at };
}

/** False if it can match no call of this tool. */
function typeRule(rule: Rule | Limit, { names }: Policy, tool: CatalogTool, allowed: boolean, typing: Typing): boolean {
  const inference = typing.inference(names, tool);
  const matches = rule.when ? inference.typeOf(rule.when, allowed, "bool").constant : true;
  if (matches === false) return false;
  const certain = allowed && matches === true;
  for (const part of rule.message?.expressions ?? []) inference.typeOf(part, false);
  if ("sum" in rule && rule.sum) inference.typeOf(rule.sum, certain, "double", "int");
  if ("by" in rule && rule.by) inference.typeOf(rule.by, certain);
  return true;
}

function typeEndState({ when, forEach, require, message }: EndState, { names }: Policy, typing: Typing): void {
  const outer = typing.inference(names);
  if (when) outer.typeOf(when, true, "bool");
  const list = forEach && outer.typeOf(forEach, !when, "list", "map");
  const inner = list ? typing.inference(names, undefined, { item: list.item?.() ?? ANY }) : outer;
  inner.typeOf(require, !when, "bool");
  for (const part of message?.expressions ?? []) inner.typeOf(part, false);
}

function unusedLets({ rules, limits, endState, names }: Policy): Problem[] {
  const expressions = [
    ...[...rules, ...limits, ...endState].flatMap(({ when, message }) => [when, ...(message?.expressions ?? [])]),
    ...limits.flatMap(({ sum, by }) => [sum, by]),
    ...endState.flatMap(({ forEach, require }) => [forEach, require]),
  ];
  const used = new Set(
    expressions.flatMap((each) => (each ? [...walkThroughLets(each.tree, names, () => undefined)] : [])),
  );
  return [...names.lets.values()]
    .filter((definition) => !used.has(definition))
    .map(({ name, body }) => ({
      severity: "warning",
      message: `the let "${name}" is never used`,
      hint: "use it in a rule, or remove it",
      at: body.locate?.(0, typeof body.source === "string" ? body.source.length : 1),
    }));
}
