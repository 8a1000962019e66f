import { isObject, type Json } from "../base/json.js";
import type { ToolEntry } from "../config/rulebook.js";
import { Facts } from "../expr/facts.js";
import { pathOf, walkThroughLets } from "../expr/mentions.js";
import type { Node } from "../expr/tree.js";
import type { Context, Expression, Names } from "../expr/types.js";
import { argumentsRead } from "./argument-reads.js";
import { covered, join, overlaps } from "./paths.js";
import type { Scope } from "./scope.js";

/** The arguments, dotted, that none of the `verified` checks read and that the adapter does not list as `unchecked`. */
export function uncheckedArguments(entry: ToolEntry, names: Names, context: Context, verified: Scope[]): string[] {
  const args = context.vars.args ?? {};
  const checked = [...entry.unchecked, ...Object.keys(entry.expose?.fix ?? {}), ...selectors(entry.when, names)];
  // A copy, so that nothing is fetched for this.
  const facts = new Facts(context.facts.table());
  let unchecked = uncovered(args, checked, entry.secretArgs);
  for (const scope of verified) {
    if (unchecked.length === 0) break;
    const { when, forEach, read, expect, adds, require } = scope.check;
    const parts = [forEach ?? [], read, expect?.expressions ?? [], adds?.expressions ?? [], require ?? []].flat();
    const paths = argumentsRead(parts, names, { ...scope.context, facts }).map(dotted);
    checked.push(...new Set([...paths, ...selectors(when, names)].filter((path) => !checked.includes(path))));
    unchecked = uncovered(args, checked, entry.secretArgs);
  }
  return unchecked;
}

/** A map of which some fields were checked is reported field by field, unless even its keys are secret. */
function uncovered(value: Json, checked: string[], secret: readonly string[], path = ""): string[] {
  if (covered(checked, path)) return [];
  const partly = path === "" || (overlaps(checked, path) && !covered(secret, path));
  if (!partly || !isObject(value)) return [path];
  return Object.entries(value).flatMap(([key, inner]) => uncovered(inner, checked, secret, join(path, key)));
}

/**
 * The arguments whose value chooses the checks, as in `args.method == "create"` or `args.force`.
 * A condition such as `args.amount > 0` does not show that the amount was stored.
 */
function selectors(when: Expression | undefined, names: Names): string[] {
  if (!when) return [];
  const isValue = (node: Node): boolean => node.kind === "list" || (node.kind === "literal" && node.value !== null);
  const operands = [when.tree];
  walkThroughLets(when.tree, names, (node) => {
    if (node.kind === "and" || node.kind === "or") operands.push(node.left, node.right);
    else if (node.kind === "not") operands.push(node.of);
    else if (node.kind === "binary" && (node.operator === "==" || node.operator === "in")) {
      if (isValue(node.right)) operands.push(node.left);
      else if (node.left.kind === "literal" && node.operator === "==" && isValue(node.left)) operands.push(node.right);
    }
    return undefined;
  });
  return operands.flatMap((node) => {
    const [root, ...keys] = pathOf(node) ?? [];
    return root === "args" && keys.length > 0 ? [dotted(keys)] : [];
  });
}

function dotted(keys: string[]): string {
  return keys.reduce((path, key) => join(path, key), "");
}
