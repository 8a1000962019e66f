import { nfc } from "../base/unicode.js";
import { fail } from "./failure.js";
import { SIZE } from "./functions.js";
import { slice } from "./lists.js";
import { type Builtins, type Overload, overload } from "./overload.js";
import { findAll, matches } from "./regex.js";
import { changeAsciiCase, replace, search, split, substring, trim } from "./text.js";
import { DAY_MS, wallClock } from "./time.js";
import { describe, type Value } from "./values.js";

/** `or` and `orValue` are listed for their names and arity. The evaluator skips their argument when it is not needed. */
export const METHODS: Builtins = new Map(
  Object.entries({
    size: SIZE,
    contains: [overload(["string", "string"], "bool", (text, part) => nfc(text).includes(nfc(part)))],
    startsWith: [overload(["string", "string"], "bool", (text, part) => nfc(text).startsWith(nfc(part)))],
    endsWith: [overload(["string", "string"], "bool", (text, part) => nfc(text).endsWith(nfc(part)))],
    matches: [overload(["string", "string"], "bool", matches)],
    find_all: [overload(["string", "string"], "list", findAll)],
    lowerAscii: [overload(["string"], "string", (text) => changeAsciiCase(text, "toLowerCase"))],
    upperAscii: [overload(["string"], "string", (text) => changeAsciiCase(text, "toUpperCase"))],
    lower: [overload(["string"], "string", (text) => text.toLowerCase())],
    upper: [overload(["string"], "string", (text) => text.toUpperCase())],
    trim: [overload(["string"], "string", trim)],
    replace: [overload(["string", "string", "string"], "string", replace)],
    indexOf: searching("indexOf"),
    lastIndexOf: searching("lastIndexOf"),
    substring: [
      overload(["string", "number"], "string", substring),
      overload(["string", "number", "number"], "string", substring),
    ],
    split: [overload(["string", "string"], "list", split), overload(["string", "string", "number"], "list", split)],
    slice: [overload(["list", "number", "number"], "list", slice)],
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

function searching(method: "indexOf" | "lastIndexOf"): Overload[] {
  return [
    overload(["string", "string"], "int", (text, part) => search(method, text, part)),
    overload(["string", "string", "number"], "int", (text, part, from) => search(method, text, part, from)),
  ];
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
