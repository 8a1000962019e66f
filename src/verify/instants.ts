import { isObject, type Json } from "../base/json.js";

/** ISO 8601 and SQL, with what Go's `String()` and Java's `ZonedDateTime` add after the offset. */
const INSTANT =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)? ?(?:(?:Z|UTC|GMT|([+-]\d\d)(?::?(\d\d))?)(?:\[[\w/+:-]+\])?|([+-]\d\d)(\d\d) (?:[A-Z]{2,5}|[+-]\d{2,4})(?: m=[+-][\d.]+)?)?)?$/i;
/** Java's `Date.toString()`, and RFC 1123. A zone's abbreviation is ambiguous, so only UTC and offsets count. */
const WITH_MONTH_NAME = [
  /^[A-Z][a-z]{2} (?<month>\w{3}) +(?<day>\d\d?) (?<time>[\d:]{8}) (?:UTC|GMT|(?:GMT)?(?<zone>[+-][\d:]{4,5})) (?<year>\d{4})$/,
  /^(?:[A-Z][a-z]{2}, )?(?<day>\d\d?) (?<month>\w{3}) (?<year>\d{4}) (?<time>[\d:]{8}) (?:UTC|GMT|(?<zone>[+-]\d{4}))$/,
];
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
/** As seconds this is in 1973. A smaller number is too likely to be something else. */
const MIN_EPOCH = 1e8;

type Instant = { seconds: number; nanos: number };

/** Whether `other` spells the instant that `text` does. A time with no zone is UTC, and a date alone is its midnight. */
export function sameInstant(text: string, other: Json): boolean {
  const instant = parseInstant(text);
  if (instant === undefined) return false;
  const { seconds, nanos } = instant;
  // Jackson writes seconds with a fraction, or milliseconds.
  if (typeof other === "number")
    return other >= MIN_EPOCH && (other === seconds + nanos / 1e9 || other === seconds * 1000 + nanos / 1e6);
  const theirs = parseInstant(typeof other === "string" ? other : textOf(other));
  return theirs?.seconds === seconds && theirs.nanos === nanos;
}

/** Whether two texts name one minute, in whatever zones. */
export function sameMinute(one: string, other: string): boolean {
  const [a, b] = [parseInstant(one), parseInstant(other)];
  return a !== undefined && b !== undefined && Math.floor(a.seconds / 60) === Math.floor(b.seconds / 60);
}

function parseInstant(text: string): Instant | undefined {
  const match = INSTANT.exec(text) ?? INSTANT.exec(fromMonthName(text)) ?? [];
  const [, date, time = "00:00", seconds = "00", fraction = ""] = match;
  if (date === undefined) return undefined;
  const offset = `${match[5] ?? match[7] ?? "+00"}:${match[6] ?? match[8] ?? "00"}`;
  const epochMs = Date.parse(`${date}T${time}:${seconds}${offset}`);
  // Date reads 30 February as a day in March.
  if (Number.isNaN(epochMs) || !new Date(date).toISOString().startsWith(date)) return undefined;
  return { seconds: epochMs / 1000, nanos: Number(fraction.padEnd(9, "0")) };
}

function fromMonthName(text: string): string {
  const parts = WITH_MONTH_NAME.map((form) => form.exec(text)?.groups).find(Boolean);
  if (!parts) return "";
  const { year, month = "", day = "", time, zone = "Z" } = parts;
  return `${year}-${pad(MONTHS.indexOf(month) + 1)}-${pad(day)}T${time}${zone}`;
}

/** Jackson's `[2026, 5, 10, 18, 0]`, and what PHP's `json_encode` makes of a DateTime. */
function textOf(value: Json): string {
  if (isObject(value)) {
    const { date, timezone } = value;
    return typeof date === "string" && typeof timezone === "string" ? `${date} ${timezone}` : "";
  }
  if (!Array.isArray(value) || value.length > 7 || !value.every((part) => typeof part === "number")) return "";
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0, nanos = 0] = value;
  return `${year}-${pad(month)}-${pad(day)}T${pad(hour)}:${pad(minute)}:${pad(second)}.${pad(nanos, 9)}`;
}

function pad(part: number | string, length = 2): string {
  return String(part).padStart(length, "0");
}
