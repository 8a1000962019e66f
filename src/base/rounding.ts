/** A subtraction of amounts in the billions is off by less than this. */
const MAX_ERROR = 1e-5;

/** Whether two numbers differ only by floating-point error, like 0.1 + 0.2 and 0.3. Never true of integers. */
export function differByRounding(a: unknown, b: unknown): boolean {
  if (typeof a !== "number" || typeof b !== "number" || (Number.isInteger(a) && Number.isInteger(b))) return false;
  const gap = Math.abs(a - b);
  if (gap <= 2 * Number.EPSILON * Math.max(Math.abs(a), Math.abs(b))) return true;
  return gap <= MAX_ERROR && (isComputedFrom(a, b, gap) || isComputedFrom(b, a, gap));
}

/**
 * A difference such as 482.81 - 466.64 keeps the error of its larger operands. Their precision still shows in it, as its
 * lowest set bit. The error must also be far below the last digit of the decimal, so that no real digit is forgiven.
 */
function isComputedFrom(computed: number, decimal: number, gap: number): boolean {
  const [digits = "", exponent = "0"] = decimal.toExponential().split("e");
  const lastDigit = 10 ** (Number(exponent) - (digits.split(".")[1]?.length ?? 0));
  if (gap > lastDigit / 1000) return false;
  let lowestBit = 1;
  while (lowestBit > 0 && computed % lowestBit !== 0) lowestBit /= 2;
  // A number with few bits, such as 0.5 or 0, is exact.
  return lowestBit < MAX_ERROR && gap <= Math.max(4 * lowestBit, 1e-13 * Math.abs(computed));
}
