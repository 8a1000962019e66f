import { LRUCache } from "lru-cache";
import { fail } from "./failure.js";
import { Duration } from "./values.js";

export const DAY_MS = 86_400_000;

const TIMESTAMP = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(\.\d+)? ?(Z|[+-][01]\d(?::?[0-5]\d)?)?)?$/i;
const OFFSET = /^([+-])(\d\d):?(\d\d)?$/;
const DURATION_PART = /(\d+(?:\.\d+)?|\.\d+)(ns|us|µs|ms|s|m|h|d)/y;
const UNIT_MS = new Map(
  Object.entries({ ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS }),
);

export function timestampAt(epochMs: number): Date {
  const date = new Date(epochMs);
  const year = date.getUTCFullYear();
  return year >= 1 && year <= 9999 ? date : fail("the time is out of range");
}

/** ISO 8601. A date alone is its midnight, and a time with no zone is UTC. */
export function parseTimestamp(text: string): Date {
  const [, day, time = "00:00", seconds = ":00", fraction = "", zone = "Z"] = TIMESTAMP.exec(text) ?? [];
  const date = new Date(`${day}T${time}${seconds}${fraction}Z`);
  // Date reads 30 February as a day in March.
  if (Number.isNaN(date.getTime()) || date.toISOString().slice(0, 10) !== day) {
    fail('the text is not a date such as "2025-10-01" or "2025-10-01T13:00:00Z"');
  }
  return new Date(date.getTime() - (offsetMs(zone) ?? 0));
}

export function asTimestamp(value: Date | string): Date {
  return typeof value === "string" ? parseTimestamp(value) : value;
}

/** CEL's durations, such as `1h30m`, and days. */
export function parseDuration(text: string): Duration {
  let ms = 0;
  DURATION_PART.lastIndex = /^[+-]/.test(text) ? 1 : 0;
  do {
    const [, amount, unit = ""] = DURATION_PART.exec(text) ?? [];
    ms += Number(amount) * (UNIT_MS.get(unit) ?? fail('the text is not a duration such as "90s", "1h30m" or "30d"'));
  } while (DURATION_PART.lastIndex < text.length);
  return new Duration(text.startsWith("-") ? -ms : ms);
}

function offsetMs(zone: string): number | undefined {
  const [, sign, hours, minutes = "0"] = OFFSET.exec(zone) ?? [];
  return sign === undefined ? undefined : Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}

const zoneFormats = new LRUCache<string, Intl.DateTimeFormat>({
  max: 100,
  memoMethod(timeZone) {
    try {
      return new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
    } catch {
      return fail('the time zone is not a name such as "Europe/Paris" or an offset such as "-05:00"');
    }
  },
});

/** A date whose UTC fields show what a clock in `zone` shows at `date`. */
export function wallClock(date: Date, zone: string): Date {
  const offset = offsetMs(zone) ?? offsetMs(zoneFormats.memo(zone).format(date).split("GMT")[1]?.slice(0, 6) ?? "");
  return new Date(date.getTime() + (offset ?? 0));
}

export function startOfDay(epochMs: number): Date {
  return new Date(Math.floor(epochMs / DAY_MS) * DAY_MS);
}
