import type { Json } from "../base/json.js";
import { differByRounding } from "../base/rounding.js";
import { sameInstant } from "./instants.js";

const DECIMAL = /^(-?(?:0|[1-9]\d*))(?:\.(\d+))?$/;
/** A double holds every decimal of this many digits. */
const EXACT_DIGITS = 15;

/**
 * Equal but for spelling: a number and its digits, a rounded sum, 1 and true, or one instant. Two strings of digits are
 * never read as numbers.
 */
export function sameScalar(a: Json, b: Json): boolean {
  if (a === b || differByRounding(a, b)) return true;
  return isSpeltAs(a, b) || isSpeltAs(b, a);
}

function isSpeltAs(value: Json, other: Json): boolean {
  if (typeof value === "boolean") return other === Number(value) || other === String(Number(value));
  if (typeof value !== "string") return false;
  return (typeof other === "number" && spells(value, other)) || sameInstant(value, other);
}

function spells(text: string, number: number): boolean {
  // Past 2^53 a number stands for several strings of digits.
  if (Math.abs(number) > Number.MAX_SAFE_INTEGER || text.length > 64) return false;
  const [, whole, decimals = ""] = DECIMAL.exec(text) ?? [];
  const fraction = decimals.replace(/0+$/, "");
  if (whole === undefined) return false;
  const digits = fraction === "" ? whole : `${whole}.${fraction}`;
  return String(number) === digits || (digits.length <= EXACT_DIGITS && differByRounding(Number(digits), number));
}
