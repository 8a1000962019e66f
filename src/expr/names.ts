import { didYouMean } from "../base/nearest.js";
import type { Problem } from "../base/problem.js";
import { MACROS } from "./cel.js";
import { positionOf } from "./compile.js";
import { attempt } from "./evaluate.js";
import { FUNCTIONS } from "./functions.js";
import { LOGIC_OPERATIONS } from "./json-logic.js";
import { walkThroughLets } from "./mentions.js";
import { METHODS } from "./methods.js";
import { invoke, type Overload, takes } from "./overload.js";
import { calleeOf, spelling, upstreamOf, valueLet } from "./resolve.js";
import { type Node, type NodeOf, walk } from "./tree.js";
import type { Expression, Names } from "./types.js";
import { TYPE_NAMES } from "./values.js";

type NameError = { message: string; hint?: string | undefined; node?: Node };
type Call = NodeOf<"call" | "method">;

/** What other languages call things that are too far from CEL's name for a nearest-name hint. */
const ALIASES = new Map(
  Object.entries({
    len: "size",
    length: "size",
    count: "size",
    includes: "contains",
    toLowerCase: "lower",
    toUpperCase: "upper",
    some: "exists",
    any: "exists",
    every: "all",
    None: "null",
    nil: "null",
    arguments: "args",
    input: "args",
    params: "args",
  }),
);

/**
 * What is wrong with an expression whatever its values: unknown names, functions and lookups, a wrong number of
 * arguments, a bad pattern, date, duration or time zone, and, for the body of a `let`, a cycle.
 */
export function unknownNames(expression: Expression, names: Names, vars: readonly string[]): Problem[] {
  const problems: Problem[] = [];
  const report = (at: Node, error: NameError | undefined): void => {
    if (error === undefined) return;
    const { message, hint, node = at } = error;
    problems.push({ severity: "error", message, hint, at: positionOf(expression, node) });
  };
  walk(expression.tree, (node, bound) => {
    if (node.kind === "name") report(node, checkName(node.name, names, [...vars, ...bound]));
    if (node.kind !== "call" && node.kind !== "method") return undefined;
    const scope = [...vars, ...bound];
    report(node, checkCall(node, names, scope, typeof expression.source !== "string"));
    if (node.kind === "call") return undefined;
    if (calleeOf(node, names) === undefined) return isUnknownName(node.of, names, scope) ? node.args : [node.of];
    return calleeOf(node, names)?.kind === "lookup" ? node.args : undefined;
  });
  report(expression.tree, checkLetCycle(expression, names));
  return problems;
}

function nearest(name: string, candidates: Iterable<string>): string | undefined {
  const ours = ALIASES.get(name);
  return ours === undefined ? didYouMean(name, candidates) : `did you mean "${ours}"?`;
}

function isKnown(name: string, names: Names, scope: readonly string[]): boolean {
  return scope.includes(name) || name === "now" || name === "today" || TYPE_NAMES.has(name) || !!valueLet(name, names);
}

/** Whether the receiver of a method can only have been meant as an upstream. */
function isUnknownName(node: Node, names: Names, scope: readonly string[]): node is NodeOf<"name"> {
  return node.kind === "name" && !isKnown(node.name, names, scope);
}

function checkName(name: string, names: Names, scope: readonly string[]): NameError | undefined {
  if (isKnown(name, names, scope)) return undefined;
  const params = names.lets.get(name)?.params;
  if (params) return { message: `"${name}" is a function`, hint: `call it: ${name}(${params.join(", ")})` };
  const hyphenated = [...names.lookups.keys()].find((upstream) => upstream.startsWith(`${name}-`));
  const hint = hyphenated
    ? `write ${spelling(hyphenated)} for the upstream ${hyphenated}`
    : (nearest(name, [...scope, ...names.lets.keys(), "now", "today", "true", "false", "null"]) ??
      `for text write "${name}", for an argument args.${name}`);
  return { message: `unknown name "${name}"`, hint };
}

function checkCall(node: Call, names: Names, scope: readonly string[], isLogic: boolean): NameError | undefined {
  const callee = calleeOf(node, names);
  if (callee === undefined) {
    return node.kind === "call" ? unknownFunction(node.name, names, isLogic) : unknownMethod(node, names, scope);
  }
  if (callee.kind === "builtin") return checkBuiltinCall(node, callee.overloads);
  return callee.params.length === node.args.length ? undefined : wrongCount(node, [callee.params]);
}

function wrongCount({ name, args }: Call, forms: (readonly string[])[]): NameError {
  const spellings = new Set(forms.map((params) => `${name}(${params.join(", ")})`));
  const message = `${name} does not take ${args.length} argument${args.length === 1 ? "" : "s"}`;
  return { message, hint: `write ${[...spellings].join(" or ")}` };
}

function unknownFunction(name: string, names: Names, isLogic: boolean): NameError {
  if (names.lets.has(name)) return { message: `"${name}" is not a function`, hint: "leave out the brackets" };
  const owner = [...names.lookups].find(([, lookups]) => lookups.has(name))?.[0];
  const home = names.lookups.get(names.home ?? "")?.keys() ?? [];
  const candidates = [...names.lets.keys(), ...home, ...FUNCTIONS.keys(), ...(isLogic ? LOGIC_OPERATIONS : ["has"])];
  const message = `unknown ${isLogic ? "operation" : "function"} "${name}"`;
  if (owner !== undefined) return { message, hint: `did you mean "${spelling(owner)}.${name}"?` };
  if (METHODS.has(name)) return { message, hint: `it is a method: write x.${name}(…)` };
  return { message, hint: nearest(name, candidates) };
}

function unknownMethod({ name, of }: NodeOf<"method">, names: Names, scope: readonly string[]): NameError {
  const upstream = upstreamOf(of, names);
  if (upstream !== undefined) {
    const known = [...(names.lookups.get(upstream)?.keys() ?? [])];
    const otherwise = known.length > 0 ? `it has ${known.join(", ")}` : 'add it under "lookups" in the adapter';
    return { message: `${upstream} has no lookup "${name}"`, hint: didYouMean(name, known) ?? otherwise };
  }
  if (isUnknownName(of, names, scope)) {
    const owner = [...names.lookups].find(([, lookups]) => lookups.has(name))?.[0];
    const hint = owner
      ? `did you mean "${spelling(owner)}"?`
      : didYouMean(of.name, [...names.lookups.keys()].map(spelling));
    return { message: `unknown upstream "${of.name}"`, hint, node: of };
  }
  if (MACROS.some((macro) => macro === name)) {
    return { message: `${name} takes a name and an expression`, hint: `write list.${name}(x, …)` };
  }
  const hint = FUNCTIONS.has(name)
    ? `it is a function: write ${name}(x)`
    : nearest(name, [...METHODS.keys(), ...MACROS]);
  return { message: `unknown method "${name}"`, hint };
}

function checkBuiltinCall(node: Call, overloads: readonly Overload[]): NameError | undefined {
  const receivers = node.kind === "method" ? 1 : 0;
  if (!overloads.some((one) => takes(one, node.args.length + receivers))) {
    return wrongCount(
      node,
      overloads.map(({ params }) => params.slice(receivers)),
    );
  }
  // A pattern, date, duration or zone that is written out can be tried now.
  const [literal] = node.args;
  if (node.args.length !== 1 || literal?.kind !== "literal" || typeof literal.value !== "string") return undefined;
  const isPattern = node.name === "matches" || node.name === "find_all";
  if (!isPattern && !/^(timestamp|duration|get[A-Z].*)$/.test(node.name)) return undefined;
  const receiver = receivers === 0 ? [] : [isPattern ? "" : new Date(0)];
  const tried = attempt(() => invoke(node.name, overloads, [...receiver, literal.value]));
  const hint = isPattern ? "RE2 has no look-around and no back-references" : undefined;
  return "error" in tried ? { message: tried.error, hint, node: literal } : undefined;
}

function checkLetCycle(expression: Expression, names: Names): NameError | undefined {
  const own = [...names.lets.values()].find(({ body }) => body === expression);
  if (own === undefined || !walkThroughLets(expression.tree, names, () => undefined, own.params).has(own))
    return undefined;
  return { message: `the let "${own.name}" depends on itself`, hint: "a let cannot use itself, even through another" };
}
