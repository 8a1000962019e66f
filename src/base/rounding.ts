/** True of 0.1 + 0.2 and 0.3: no further apart than a few roundings of a double. Two whole numbers never are. */
export function differByRounding(a: unknown, b: unknown): boolean {
  if (typeof a !== "number" || typeof b !== "number" || (Number.isInteger(a) && Number.isInteger(b))) return false;
  return Math.abs(a - b) <= 2 * Number.EPSILON * Math.max(Math.abs(a), Math.abs(b));
}
