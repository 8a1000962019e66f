import { walkThroughLets } from "./mentions.js";
import { childrenOf, keyOf, type Node } from "./tree.js";
import type { Expression, Names } from "./types.js";

/** What some expressions take a variable to be. */
export interface Usage {
  /** They read its fields or items, and do nothing with it that would also work on text. */
  structured: boolean;
  /** They index it by number. */
  indexed: boolean;
  /** If they loop over it, the fields that they read of an item. */
  itemFields: string[];
}

const FINDS_DATA = ["record_in", "items_in"];

export function usageOf(name: string, expressions: readonly Expression[], names: Names): Usage {
  const itemFields: string[] = [];
  let [opened, whole, indexed] = [false, false, false];
  const itemNames = new Set<string>();
  const visit = (node: Node, bound: readonly string[]): undefined => {
    const isIt = (child: Node): boolean => child.kind === "name" && child.name === name && !bound.includes(name);
    if (node.kind === "field" && node.of.kind === "name" && itemNames.has(node.of.name))
      itemFields.push(keyOf(node) ?? "");
    if (node.kind === "field" && isIt(node.of)) {
      opened = true;
      indexed ||= node.key.kind === "literal" && typeof node.key.value !== "string";
    } else if (node.kind === "loop" && isIt(node.of)) {
      opened = true;
      itemNames.add(node.variable);
    } else if (node.kind === "call" && FINDS_DATA.includes(node.name) && childrenOf(node).some(isIt)) opened = true;
    else if (node.kind !== "if") whole ||= childrenOf(node).some(isIt);
    return undefined;
  };
  for (const { tree } of expressions) walkThroughLets(tree, names, visit);
  return { structured: opened && !whole, indexed, itemFields };
}
