import { calleeOf, valueLet } from "./resolve.js";
import { keyOf, type Node, walk } from "./tree.js";
import type { Definition, Expression, Names } from "./types.js";

type Visit = Parameters<typeof walk>[1];

/** The `let` that a node names or calls. */
export function letAt(node: Node, bound: readonly string[], names: Names): Definition | undefined {
  if (node.kind === "name") return bound.includes(node.name) ? undefined : valueLet(node.name, names);
  const callee = node.kind === "call" ? calleeOf(node, names) : undefined;
  return callee?.kind === "let" ? callee.definition : undefined;
}

/** The lookup that a node calls, as `upstream.name`. */
export function lookupAt(node: Node, names: Names): string | undefined {
  const callee = node.kind === "call" || node.kind === "method" ? calleeOf(node, names) : undefined;
  return callee?.kind === "lookup" ? `${callee.upstream}.${callee.name}` : undefined;
}

/** Walks a tree and, once each, the `let`s that it reaches. The upstream's name in a lookup is not visited. */
export function walkThroughLets(
  tree: Node,
  names: Names,
  visit: Visit,
  outer: readonly string[] = [],
): Set<Definition> {
  const reached = new Set<Definition>();
  const note: Visit = (node, bound) => {
    const definition = letAt(node, bound, names);
    if (definition) reached.add(definition);
    return visit(node, bound) ?? (node.kind === "method" && lookupAt(node, names) ? node.args : undefined);
  };
  walk(tree, note, outer);
  for (const { body, params } of reached) walk(body.tree, note, params);
  return reached;
}

/** Caches a result for each expression, because it is needed on every call. */
function memoize<T>(find: (expression: Expression, names: Names) => T): typeof find {
  const answers = new WeakMap<Expression, { names: Names; answer: T }>();
  return (expression, names) => {
    let known = answers.get(expression);
    if (known?.names !== names) answers.set(expression, (known = { names, answer: find(expression, names) }));
    return known.answer;
  };
}

const usesOf = memoize((expression, names) => {
  const uses = { names: new Set<string>(), lookups: new Set<string>() };
  walkThroughLets(expression.tree, names, (node, bound) => {
    const lookup = lookupAt(node, names);
    if (lookup !== undefined) uses.lookups.add(lookup);
    if (node.kind === "call" || (node.kind === "name" && !bound.includes(node.name))) uses.names.add(node.name);
    return undefined;
  });
  return uses;
});

/** Whether an expression uses a name, itself or through `let`s. */
export function reaches(expression: Expression, names: Names, name: string): boolean {
  return usesOf(expression, names).names.has(name);
}

/** The lookups that it may call, as `upstream.name`. */
export function lookupsOf(expression: Expression, names: Names): string[] {
  return [...usesOf(expression, names).lookups];
}

/** The dotted paths that it reads under `root`; undefined if it uses `root` whole, or a field that it computes. */
export function fieldsOf(expression: Expression, names: Names, root: string): string[] | undefined {
  const fields = new Set<string>();
  walkThroughLets(expression.tree, names, (node, bound) => {
    const [name, ...path] = pathOf(node) ?? [];
    if (name !== root || bound.includes(root)) return undefined;
    fields.add(path.join("."));
    return [];
  });
  return fields.has("") ? undefined : [...fields];
}

/** `a.b.c` as its three names. */
export function pathOf(node: Node): string[] | undefined {
  if (node.kind === "name") return [node.name];
  const key = node.kind === "field" ? keyOf(node) : undefined;
  const before = node.kind === "field" && key !== undefined ? pathOf(node.of) : undefined;
  return before && key !== undefined ? [...before, key] : undefined;
}
