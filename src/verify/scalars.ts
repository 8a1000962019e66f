import type { Json } from "../base/json.js";
import { differByRounding } from "../base/rounding.js";

const DECIMAL = /^(-?(?:0|[1-9]\d*))(?:\.(\d+))?$/;
const INSTANT =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)? ?(?:Z|UTC|([+-]\d\d)(?::?(\d\d))?)?)?$/i;

/** Equal but for spelling: a number and its digits, a rounded sum, or one instant. Two strings of digits are never read as numbers. */
export function sameScalar(a: Json, b: Json): boolean {
  if (a === b || differByRounding(a, b)) return true;
  if (typeof a === "number" && typeof b === "string") return spells(b, a);
  if (typeof a === "string" && typeof b === "number") return spells(a, b);
  if (typeof a !== "string" || typeof b !== "string") return false;
  const instant = instantOf(a);
  return instant !== undefined && instant === instantOf(b);
}

function spells(text: string, number: number): boolean {
  // Past 2^53 a number stands for several strings of digits.
  if (Math.abs(number) > Number.MAX_SAFE_INTEGER || text.length > 64) return false;
  const [, whole, decimals = ""] = DECIMAL.exec(text) ?? [];
  const fraction = decimals.replace(/0+$/, "");
  return whole !== undefined && String(number) === (fraction === "" ? whole : `${whole}.${fraction}`);
}

/** One spelling, down to nanoseconds. A time with no zone is UTC, and a date alone is its midnight. */
function instantOf(text: string): string | undefined {
  const [, date, time = "00:00", seconds = "00", fraction = "", hours = "+00", minutes = "00"] =
    INSTANT.exec(text) ?? [];
  if (date === undefined) return undefined;
  const epochMs = Date.parse(`${date}T${time}:${seconds}${hours}:${minutes}`);
  // Date reads 30 February as a day in March.
  if (Number.isNaN(epochMs) || !new Date(date).toISOString().startsWith(date)) return undefined;
  return `${epochMs}.${fraction.padEnd(9, "0")}`;
}
