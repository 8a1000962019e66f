import { FUNCTIONS } from "./functions.js";
import { LOGIC_FUNCTIONS } from "./logic-functions.js";
import { METHODS } from "./methods.js";
import type { Overload } from "./overload.js";
import type { Node, NodeOf } from "./tree.js";
import type { Definition, Names } from "./types.js";

export type Callee =
  | { kind: "let"; definition: Definition; params: readonly string[] }
  | { kind: "lookup"; upstream: string; name: string; params: readonly string[] }
  | { kind: "builtin"; overloads: readonly Overload[] };

/** What a call means in one file: a `let` first, then a lookup, then a built-in. */
export function calleeOf(node: NodeOf<"call" | "method">, names: Names): Callee | undefined {
  const { name } = node;
  const definition = node.kind === "call" ? names.lets.get(name) : undefined;
  if (definition?.params) return { kind: "let", definition, params: definition.params };
  const upstream = node.kind === "call" ? names.home : upstreamOf(node.of, names);
  const params = upstream === undefined ? undefined : names.lookups.get(upstream)?.get(name);
  if (upstream !== undefined && params) return { kind: "lookup", upstream, name, params };
  const overloads = node.kind === "call" ? (FUNCTIONS.get(name) ?? LOGIC_FUNCTIONS.get(name)) : METHODS.get(name);
  return overloads && { kind: "builtin", overloads };
}

/** The upstream that a name stands for in `name.lookup(…)`. */
export function upstreamOf(node: Node, { lookups }: Names): string | undefined {
  if (node.kind !== "name") return undefined;
  if (lookups.has(node.name)) return node.name;
  for (const upstream of lookups.keys()) if (spelling(upstream) === node.name) return upstream;
  return undefined;
}

/** CEL would read `my-desk` as a subtraction. */
export function spelling(upstream: string): string {
  return upstream.replaceAll("-", "_");
}

/** The `let` without parameters that has this name. */
export function valueLet(name: string, names: Names): Definition | undefined {
  const definition = names.lets.get(name);
  return definition?.params === undefined ? definition : undefined;
}
