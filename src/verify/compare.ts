import { isObject, type Json } from "../base/json.js";
import type { Evidence } from "../model/evidence.js";
import { pairsInAnyOrder } from "./any-order.js";
import { covered, field, join, valueAt } from "./paths.js";
import { sameScalar } from "./scalars.js";
import { isOmittedZero } from "./zero-values.js";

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

/** What a comparison takes from its check's evidence. */
export type Leniency = Pick<Evidence, "before" | "adding" | "unordered">;

/** Where a comparison has got to. `shown` is what the read before had there, in the record or in any item of a list. */
type Place = { path: string; shown: Json[]; unordered: readonly string[] | undefined };

/** Where `actual` lacks what `expected` asks for: objects match as subsets, and lists item by item. */
export function mismatches(expected: Json, actual: Json, { before, adding, unordered }: Leniency = {}): Mismatch[] {
  const shown = before === undefined || before === null ? [] : adding ? [before].flat() : [before];
  const found = compare(expected, actual, { path: "", shown, unordered });
  // A record that does not exist has no fields, not even null ones.
  return found.length === 0 && actual === null && isObject(expected) ? [{ path: "", expected, actual }] : found;
}

export function matches(expected: Json, actual: Json, leniency?: Leniency): boolean {
  return mismatches(expected, actual, leniency).length === 0;
}

/** Whether the field of `record` at `path` is as expected. */
export function fieldMatches(expected: Json, record: Json, path: string, { before, unordered }: Leniency): boolean {
  const was = before === undefined || before === null ? undefined : valueAt(before, path);
  return (
    compare(expected, valueAt(record, path), { path, shown: was === undefined ? [] : [was], unordered }).length === 0
  );
}

/** Whether a difference is only a new order of a list whose order does not matter. */
export function isReordering({ path, before, after }: Difference, { unordered }: Leniency): boolean {
  return (
    covered(unordered, path) && Array.isArray(before) && Array.isArray(after) && pairsInAnyOrder(before, after, same)
  );
}

function compare(expected: Json, actual: Json | undefined, place: Place): Mismatch[] {
  const { path, shown, unordered } = place;
  const differs = [{ path, expected, actual: actual ?? null }];
  if (isObject(expected)) {
    // PHP writes an empty object as `[]`.
    const isEmpty = (actual ?? null) === null || (path !== "" && Array.isArray(actual) && actual.length === 0);
    if (!isObject(actual) && !isEmpty) return differs;
    return Object.entries(expected).flatMap(([key, inner]) => {
      const below = shown.map((each) => field(each, key)).filter((each) => each !== undefined);
      return compare(inner, field(actual, key), { path: join(path, key), shown: below, unordered });
    });
  }
  if (isOmittedZero(expected, actual, shown)) return [];
  if (!Array.isArray(expected) || !Array.isArray(actual)) return sameScalar(expected, actual ?? null) ? [] : differs;
  const inItem = { path, shown: shown.flatMap((each) => (Array.isArray(each) ? each : [])), unordered };
  const fits = (a: Json, b: Json): boolean => !(isObject(a) && b === null) && compare(a, b, inItem).length === 0;
  return (covered(unordered, path) ? pairsInAnyOrder : pairwise)(expected, actual, fits) ? [] : differs;
}

function pairwise(a: Json, b: Json, alike: (a: Json, b: Json) => boolean): boolean {
  if (!Array.isArray(a) || !Array.isArray(b)) return sameScalar(a, b);
  return a.length === b.length && a.every((item, index) => alike(item, b[index] ?? null));
}
