import { isObject, type Json } from "../base/json.js";
import { field, join, overlaps } from "./paths.js";

// Go's `omitempty` leaves out a field that is false, 0 or empty, and a nil slice is null. A field that the server never
// had is missing too, so this counts only where the read before showed the field.

/** Whether `actual` is how Go writes `expected`, given what the read before had there. */
export function isOmittedZero(expected: Json, actual: Json | undefined, shown: readonly Json[]): boolean {
  if (shown.length === 0) return false;
  if (Array.isArray(expected)) return expected.length === 0 && (actual ?? null) === null;
  // A server that has shown a zero or a null there does not leave zeros out.
  return actual === undefined && (expected === false || expected === 0 || expected === "") && shown.every(Boolean);
}

/** `after`, with a zero value at each of `paths` that `before` had and it has lost. */
export function withZeros(before: Json | undefined, after: Json, paths: readonly string[], path = ""): Json {
  if (!isObject(before) || !isObject(after)) return after;
  const restored = Object.entries(before).flatMap(([key, was]): [string, Json][] => {
    const [at, now] = [join(path, key), field(after, key)];
    if (!was || !overlaps(paths, at)) return [];
    const isLost = now === undefined || (now === null && Array.isArray(was));
    return [[key, withZeros(was, isLost ? zeroOf(was) : now, paths, at)]];
  });
  return { ...after, ...Object.fromEntries(restored) };
}

function zeroOf(value: Json): Json {
  if (typeof value === "object") return Array.isArray(value) ? [] : {};
  return typeof value === "string" ? "" : typeof value === "number" ? 0 : false;
}
