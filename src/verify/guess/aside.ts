import { isObject, type Json } from "../../base/json.js";
import type { Check, ToolEntry } from "../../config/rulebook.js";
import { conditionText } from "../forms.js";
import { join } from "../paths.js";
import { withoutNew } from "./locate.js";

/** Why a check steps aside after its read failed, if it does. A server that rejects a guessed read shows the guess wrong. */
export function asideAfter({ guess }: Check, error: string): string | undefined {
  if (guess !== undefined && error.includes(" failed: invalid_arguments:")) return "the server rejected its read";
  return guess === "record" ? "its read failed" : undefined;
}

/** Why each of the tool's checks said nothing of the write. `asides` are by check; one that never ran has none. */
export function describeAsides({ checks }: ToolEntry, asides: ReadonlyMap<number, string>): string[] {
  return checks.flatMap(({ when }, index) => {
    const why = asides.get(index) ?? (when && `its \`when\` does not hold: ${conditionText(when)}`);
    return why ? [`${checks.length > 1 ? `Check ${index + 1}` : "The check"} stepped aside, because ${why}.`] : [];
  });
}

/** The arguments, dotted, behind expected values: those of the same name, directly or in a map of fields. */
export function argumentsBehind(expected: readonly string[][], args: Json): string[] {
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
