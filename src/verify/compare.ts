import { isObject, type Json } from "../base/json.js";
import { field, join } from "./paths.js";
import { sameScalar } from "./scalars.js";

export type Difference = { path: string; before?: Json; after?: Json };
export type Mismatch = { path: string; expected: Json; actual: Json };

/** The fields that differ. An absent field counts as null, and a record that came or went is one difference. */
export function differences(before: Json | undefined, after: Json | undefined, path = ""): Difference[] {
  const opens = (value: Json | undefined): boolean => isObject(value) || (path !== "" && (value ?? null) === null);
  if (opens(before) && opens(after)) {
    const keys = new Set([...Object.keys(before ?? {}), ...Object.keys(after ?? {})]);
    return [...keys].flatMap((key) => differences(field(before, key), field(after, key), join(path, key)));
  }
  if (pairwise(before ?? null, after ?? null, same)) return [];
  return [{ path, ...(before !== undefined && { before }), ...(after !== undefined && { after }) }];
}

export function same(a: Json, b: Json): boolean {
  return differences(a, b).length === 0;
}

/** Where `actual` lacks what `expected` asks for: objects match as subsets, and lists item by item. */
export function mismatches(expected: Json, actual: Json, path = ""): Mismatch[] {
  if (!isObject(expected)) return pairwise(expected, actual, matches) ? [] : [{ path, expected, actual }];
  if (actual !== null && !isObject(actual)) return [{ path, expected, actual }];
  const found = Object.entries(expected).flatMap(([key, inner]) =>
    mismatches(inner, field(actual, key) ?? null, join(path, key)),
  );
  // A record that does not exist has no fields, not even null ones.
  return found.length === 0 && actual === null && path === "" ? [{ path, expected, actual }] : found;
}

export function matches(expected: Json, actual: Json): boolean {
  return mismatches(expected, actual).length === 0;
}

function pairwise(a: Json, b: Json, alike: (a: Json, b: Json) => boolean): boolean {
  if (!Array.isArray(a) || !Array.isArray(b)) return sameScalar(a, b);
  return a.length === b.length && a.every((item, index) => alike(item, b[index] ?? null));
}
