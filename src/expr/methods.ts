import { fail } from "./failure.js";
import { SIZE } from "./functions.js";
import { type Builtins, type Overload, overload } from "./overload.js";
import { findAll, matches } from "./regex.js";
import { DAY_MS, wallClock } from "./time.js";
import { describe, type Value } from "./values.js";

/** `or` and `orValue` are listed for their names and arity. The evaluator skips their argument when it is not needed. */
export const METHODS: Builtins = new Map(
  Object.entries({
    size: SIZE,
    contains: [overload(["string", "string"], "bool", (text, part) => text.includes(part))],
    startsWith: [overload(["string", "string"], "bool", (text, part) => text.startsWith(part))],
    endsWith: [overload(["string", "string"], "bool", (text, part) => text.endsWith(part))],
    matches: [overload(["string", "string"], "bool", matches)],
    find_all: [overload(["string", "string"], "list", findAll)],
    lowerAscii: [overload(["string"], "string", (text) => text.toLowerCase())],
    upperAscii: [overload(["string"], "string", (text) => text.toUpperCase())],
    trim: [overload(["string"], "string", (text) => text.trim())],
    replace: [overload(["string", "string", "string"], "string", (text, from, to) => text.replaceAll(from, () => to))],
    indexOf: search((text, part, from) => text.indexOf(part, from)),
    lastIndexOf: search((text, part, from) => text.lastIndexOf(part, from)),
    substring: [
      overload(["string", "number"], "string", (text, start) => text.slice(place(text, start))),
      overload(["string", "number", "number"], "string", (text, start, end) =>
        end < start ? fail("the end is before the start") : text.slice(place(text, start), place(text, end)),
      ),
    ],
    split: [
      overload(["string", "string"], "list", (text, separator) => text.split(separator)),
      overload(["string", "string", "number"], "list", (text, separator, limit) =>
        split(text, separator, Number(limit)),
      ),
    ],
    join: [overload(["list"], "string", (list) => join(list, "")), overload(["list", "string"], "string", join)],

    hasValue: [overload(["optional"], "bool", ({ value }) => value !== undefined)],
    value: [overload(["optional"], "any", ({ value }) => (value === undefined ? fail("there is no value") : value))],
    or: [overload(["optional", "optional"], "optional", (_, other) => other)],
    orValue: [overload(["optional", "any"], "any", (_, other) => other)],

    getFullYear: calendar((date) => date.getUTCFullYear()),
    getMonth: calendar((date) => date.getUTCMonth()),
    getDate: calendar((date) => date.getUTCDate()),
    getDayOfMonth: calendar((date) => date.getUTCDate() - 1),
    getDayOfWeek: calendar((date) => date.getUTCDay()),
    getDayOfYear: calendar((date) => Math.floor((date.getTime() - Date.UTC(date.getUTCFullYear())) / DAY_MS)),
    getHours: [...calendar((date) => date.getUTCHours()), elapsed(3_600_000)],
    getMinutes: [...calendar((date) => date.getUTCMinutes()), elapsed(60_000)],
    getSeconds: [...calendar((date) => date.getUTCSeconds()), elapsed(1000)],
    getMilliseconds: [...calendar((date) => date.getUTCMilliseconds()), elapsed(1)],
  }),
);

function place(text: string, index: number | bigint): number {
  const inside = Number.isInteger(Number(index)) && index >= 0 && index <= text.length;
  return inside ? Number(index) : fail("the position is outside the text");
}

function search(find: (text: string, part: string, from?: number) => number): Overload[] {
  return [
    overload(["string", "string"], "int", (text, part) => BigInt(find(text, part))),
    overload(["string", "string", "number"], "int", (text, part, from) => BigInt(find(text, part, place(text, from)))),
  ];
}

function split(text: string, separator: string, limit: number): string[] {
  const parts = text.split(separator);
  if (limit < 0 || parts.length <= limit) return parts;
  return limit === 0 ? [] : [...parts.slice(0, limit - 1), parts.slice(limit - 1).join(separator)];
}

function join(list: Value[], separator: string): string {
  return list.map((item) => (typeof item === "string" ? item : fail(`cannot join ${describe(item)}`))).join(separator);
}

function calendar(read: (date: Date) => number): Overload[] {
  return [
    overload(["timestamp"], "int", (date) => BigInt(read(date))),
    overload(["timestamp", "string"], "int", (date, zone) => BigInt(read(wallClock(date, zone)))),
  ];
}

function elapsed(unitMs: number): Overload {
  return overload(["duration"], "int", ({ ms }) => BigInt(Math.trunc(ms / unitMs)));
}
