import { canonical, type Json } from "../base/json.js";
import { attempt } from "./evaluate.js";
import { Evaluation, expectArguments, type Scope } from "./evaluation.js";
import { factKey } from "./facts.js";
import { RUN_FACTS } from "./facts.js";
import { fail, gather } from "./failure.js";
import { letAt, lookupAt, walkThroughLets } from "./mentions.js";
import { calleeOf } from "./resolve.js";
import { childrenOf, keyOf, type Node } from "./tree.js";
import type { Context, Evaluated, Expression, Names, Target } from "./types.js";
import { toJson } from "./values.js";

/** Which record a `read` is about. It needs no fact, unless the lookup's own arguments do. */
export function targetOf(read: Expression, names: Names, context: Context): Evaluated<Target> {
  return attempt(() => find(read.tree, undefined, new Evaluation(names, context)));
}

function find(node: Node, scope: Scope, evaluation: Evaluation): Target {
  const { names } = evaluation;
  const callee = node.kind === "call" || node.kind === "method" ? calleeOf(node, names) : undefined;
  if (callee?.kind === "lookup" && "args" in node) {
    expectArguments(callee.params, node.args);
    const { upstream, name } = callee;
    const args = gather(node.args, (arg) => toJson(evaluation.value(arg, scope)));
    return {
      record: factKey({ upstream, name, args: args.map(normalizeId) }),
      lookup: `${upstream}.${name}`,
      args,
      part: "",
    };
  }
  if (node.kind === "if") return find(evaluation.test(node.test, scope) ? node.yes : node.no, scope, evaluation);
  if (node.kind === "bind" && readsRecord(node.body, names, [...boundIn(scope), node.variable])) {
    return find(node.body, { name: node.variable, value: evaluation.reach(node.of, scope), outer: scope }, evaluation);
  }
  const definition = letAt(node, boundIn(scope), names);
  if (definition && readsRecord(definition.body.tree, names, definition.params)) {
    const inner = "args" in node ? evaluation.parameters(definition.params ?? [], node.args, scope) : undefined;
    return find(definition.body.tree, inner, evaluation);
  }
  const children = childrenOf(node);
  const recordNode =
    children.find((child) => readsRecord(child, names, boundIn(scope))) ?? fail("it uses no lookup", node);
  const target = find(recordNode, scope, evaluation);
  const key = node.kind === "field" ? keyOf(node) : undefined;
  const step = key === undefined ? `|${fingerprint(node, recordNode, scope, [], evaluation)}` : `.${key}`;
  return { ...target, part: target.part + step };
}

/** A node's structure with the values that it takes from the call filled in, and macro variables numbered. */
function fingerprint(node: Node, recordNode: Node, scope: Scope, variables: string[], evaluation: Evaluation): string {
  if (node === recordNode) return "_";
  if (node.kind === "name" && variables.includes(node.name)) return `#${variables.lastIndexOf(node.name)}`;
  if (isKnownNow(node, evaluation.names, variables, boundIn(scope))) {
    const known = attempt(() => toJson(evaluation.value(node, scope)));
    if ("value" in known) return canonical(normalizeId(known.value));
  }
  const label =
    "name" in node ? node.name : "operator" in node ? node.operator : "macro" in node ? node.macro : node.kind;
  const children = childrenOf(node).map((child) => {
    const inner = "body" in node && child === node.body ? [...variables, node.variable] : variables;
    return fingerprint(child, recordNode, scope, inner, evaluation);
  });
  return `${label}(${children.join(",")})`;
}

function readsRecord(node: Node, names: Names, bound?: readonly string[]): boolean {
  return some(node, names, bound, (inner) => lookupAt(inner, names) !== undefined);
}

function isKnownNow(node: Node, names: Names, variables: string[], bound: string[]): boolean {
  const waits = (inner: Node): boolean =>
    inner.kind === "name" ? RUN_FACTS.includes(inner.name) || variables.includes(inner.name) : !!lookupAt(inner, names);
  return !some(node, names, bound, waits);
}

function some(node: Node, names: Names, bound: readonly string[] | undefined, test: (node: Node) => boolean): boolean {
  let found = false;
  const visit = (inner: Node): Node[] | undefined => {
    found ||= test(inner);
    return found ? [] : undefined;
  };
  walkThroughLets(node, names, visit, bound);
  return found;
}

function boundIn(scope: Scope): string[] {
  return scope ? [scope.name, ...boundIn(scope.outer)] : [];
}

/** Systems take 17 and "17" for the same id. */
function normalizeId(value: Json): Json {
  return typeof value === "number" ? String(value) : value;
}
