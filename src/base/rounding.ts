/** Whether two numbers differ only by floating-point error, like 0.1 + 0.2 and 0.3. Never true of integers. */
export function differByRounding(a: unknown, b: unknown): boolean {
  if (typeof a !== "number" || typeof b !== "number" || (Number.isInteger(a) && Number.isInteger(b))) return false;
  return Math.abs(a - b) <= 2 * Number.EPSILON * Math.max(Math.abs(a), Math.abs(b));
}
