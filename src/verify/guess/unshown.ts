import { isObject, type Json } from "../../base/json.js";
import type { ToolEntry } from "../../config/rulebook.js";
import { Facts } from "../../expr/facts.js";
import { argumentsRead } from "../argument-reads.js";
import { covered, covers, join } from "../paths.js";
import type { Scope } from "../scope.js";
import { withoutNew } from "./locate.js";

/** A guessed check names more arguments than its record turns out to show. These, dotted, no such check found. */
export function unshownArguments(entry: ToolEntry, guessed: { scope: Scope; unshown: string[][] }[]): string[] {
  const [first = [], ...others] = guessed.map(({ scope: { check, names, context }, unshown }) => {
    if (unshown.length === 0) return [];
    // A copy, so that nothing is fetched for this.
    const keys = argumentsRead([check.read], names, { ...context, facts: new Facts(context.facts.table()) });
    const known = [...entry.unchecked, ...Object.keys(entry.expose?.fix ?? {}), ...keys.map((path) => path.join("."))];
    return argumentsBehind(unshown, context.vars.args ?? {}).filter((path) => !covered(known, path));
  });
  return first
    .filter((path) => others.every((paths) => paths.includes(path)))
    .map((path) => entry.secretArgs.find((secret) => covers(secret, path)) ?? path);
}

/** The arguments, dotted, behind expected values: those of the same name, directly or in a map of fields. */
function argumentsBehind(expected: readonly string[][], args: Json): string[] {
  const find = (keys: string[], value: Json, path: string): string[] => {
    const [key, ...rest] = keys;
    if (key === undefined) return value === null ? [] : [path];
    return Object.entries(isObject(value) ? value : {}).flatMap(([name, inner]) =>
      withoutNew(name) === withoutNew(key) ? find(rest, inner, join(path, name)) : [],
    );
  };
  const holders = [["", args] as const, ...Object.entries(isObject(args) ? args : {})];
  return expected.flatMap((keys) => holders.flatMap(([name, value]) => find(keys, value, name)));
}
