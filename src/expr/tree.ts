import type { Span } from "./span.js";
import type { Value } from "./values.js";

export type Operator = "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" | "+" | "-" | "*" | "/" | "%";
export type Macro = "all" | "exists" | "exists_one" | "map" | "filter";

export type Form =
  | { kind: "literal"; value: Value }
  | { kind: "name"; name: string }
  | { kind: "field"; of: Node; key: Node; optional: boolean }
  | { kind: "has" | "not" | "negate"; of: Node }
  | { kind: "call"; name: string; args: Node[] }
  | { kind: "method"; name: string; of: Node; args: Node[] }
  | { kind: "list"; items: Node[] }
  | { kind: "map"; keys: Node[]; values: Node[] }
  | { kind: "if"; test: Node; yes: Node; no: Node }
  | { kind: "and" | "or"; left: Node; right: Node }
  | { kind: "binary"; operator: Operator; left: Node; right: Node; isJsonLogic?: boolean }
  | { kind: "loop"; macro: Macro; of: Node; variable: string; body: Node }
  | { kind: "bind"; of: Node; variable: string; body: Node }
  | { kind: "reduce"; of: Node; initial: Node; variable: string; body: Node };

/** CEL and JSON Logic both compile to this tree, so that they share one meaning, one checker and one explanation. */
export type Node = Form & { span: Span };
export type NodeOf<K extends Node["kind"]> = Node & { kind: K };

export function childrenOf(node: Node): Node[] {
  switch (node.kind) {
    case "literal":
    case "name":
      return [];
    case "field":
      return [node.of, node.key];
    case "has":
    case "not":
    case "negate":
      return [node.of];
    case "call":
      return node.args;
    case "method":
      return [node.of, ...node.args];
    case "list":
      return node.items;
    case "map":
      return [...node.keys, ...node.values];
    case "if":
      return [node.test, node.yes, node.no];
    case "and":
    case "or":
    case "binary":
      return [node.left, node.right];
    case "loop":
    case "bind":
      return [node.of, node.body];
    case "reduce":
      return [node.of, node.initial, node.body];
  }
}

/** Visits parents first, with the variables that macros have bound there. `visit` may name the children to go on with. */
export function walk(
  node: Node,
  visit: (node: Node, bound: readonly string[]) => Node[] | undefined,
  bound: readonly string[] = [],
): void {
  for (const child of visit(node, bound) ?? childrenOf(node)) {
    walk(child, visit, "body" in node && child === node.body ? [...bound, node.variable] : bound);
  }
}

/** The key of `a.b` or `a["b"]`; undefined where it is computed. */
export function keyOf(node: NodeOf<"field">): string | undefined {
  return node.key.kind === "literal" && typeof node.key.value === "string" ? node.key.value : undefined;
}
