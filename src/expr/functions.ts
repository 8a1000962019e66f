import { canonical } from "../base/json.js";
import { nfcJson } from "../base/unicode.js";
import { summarizeSql } from "../sql/summary.js";
import { byPath } from "./by-path.js";
import { fail } from "./failure.js";
import { range } from "./lists.js";
import { calculate, compare, double, int, negate } from "./operators.js";
import { type Builtins, type Overload, overload, repeating } from "./overload.js";
import { fromBase64, parseJson, parseYaml } from "./parse-text.js";
import { errorIn, itemsIn, recordIn } from "./shapes.js";
import { sizeOf } from "./text.js";
import { asTimestamp, DAY_MS, parseDuration, startOfDay, timestampAt, wallClock } from "./time.js";
import {
  asText,
  describe,
  type Fields,
  isMap,
  isNumber,
  kindOf,
  mapOf,
  Optional,
  toJson,
  TypeValue,
  type Value,
} from "./values.js";

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

export const SIZE = [
  overload(["string"], "int", (text) => BigInt(sizeOf(text))),
  overload(["list"], "int", (list) => BigInt(list.length)),
  overload(["map"], "int", (map) => BigInt(Object.keys(map).length)),
];

/** `default` is listed for its name and arity. The evaluator runs it, because its arguments must not be evaluated first. */
export const FUNCTIONS: Builtins = new Map(
  Object.entries({
    size: SIZE,
    type: [overload(["any"], "type", (value) => new TypeValue(kindOf(value)))],
    dyn: [overload(["any"], "any", (value) => value)],
    string: [overload(["any"], "string", scalarText)],
    bool: [overload(["bool"], "bool", (value) => value), overload(["string"], "bool", parseBool)],
    int: [
      overload(["number"], "int", (n) => int(typeof n === "bigint" ? n : BigInt(Math.trunc(n)))),
      overload(["string"], "int", (text) =>
        /^[+-]?\d{1,19}$/.test(text) ? int(BigInt(text)) : fail("the text is not a whole number"),
      ),
      overload(["timestamp"], "int", (date) => BigInt(Math.floor(date.getTime() / 1000))),
    ],
    double: [
      overload(["number"], "double", Number),
      overload(["string"], "double", (text) =>
        DECIMAL.test(text) ? double(Number(text)) : fail("the text is not a number"),
      ),
    ],
    timestamp: [
      overload(["time"], "timestamp", asTimestamp),
      overload(["number"], "timestamp", (seconds) => timestampAt(Number(seconds) * 1000)),
    ],
    duration: [overload(["string"], "duration", parseDuration), overload(["duration"], "duration", (value) => value)],
    date: [
      overload(["time"], "string", (time) => dayOf(asTimestamp(time))),
      overload(["time", "string"], "string", (time, zone) => dayOf(wallClock(asTimestamp(time), zone))),
    ],
    days_between: [overload(["time", "time"], "double", (from, to) => dayNumber(to) - dayNumber(from))],
    round: [overload(["number"], "double", (n) => round(n, 0)), overload(["number", "number"], "double", round)],
    floor: [overload(["number"], "double", (n) => Math.floor(Number(n)))],
    ceil: [overload(["number"], "double", (n) => Math.ceil(Number(n)))],
    abs: [overload(["number"], "any", (n) => (n < 0 ? negate(n) : n))],
    sum: [overload(["list"], "double", (list) => Number(list.reduce((total, n) => calculate("+", total, n), 0)))],
    min: extreme(-1),
    max: extreme(1),
    default: [overload(["any", "any"], "any", (value, fallback) => value ?? fallback)],
    merge: [repeating("map", "map", merge), overload(["list"], "map", merge)],
    by_path: [overload(["map"], "map", byPath), overload(["map", "list"], "map", byPath)],
    without_nulls: [
      overload(["map"], "map", (map) => Object.fromEntries(Object.entries(map).filter(([, value]) => value !== null))),
    ],
    distinct: [
      overload(["list"], "list", (list) => [
        ...new Map(list.map((it) => [canonical(nfcJson(toJson(it))), it])).values(),
      ]),
    ],
    flatten: [overload(["list"], "list", (list) => list.flatMap((item) => item))],
    range: [overload(["number"], "list", range)],
    sort: [overload(["list"], "list", (list) => list.toSorted(compare))],
    quote: [overload(["string"], "string", quote), overload(["number"], "string", (n) => quote(String(n)))],
    sql: [overload(["string"], "map", summarizeSql)],
    parse_json: [overload(["string"], "any", parseJson)],
    parse_yaml: [overload(["string"], "list", parseYaml)],
    from_base64: [overload(["string"], "any", fromBase64)],
    record_in: [
      overload(["any"], "any", (answer) => recordIn(toJson(answer))),
      overload(["any", "list"], "any", (answer, names) => recordIn(toJson(answer), names.map(scalarText))),
    ],
    items_in: [overload(["any"], "any", (answer) => itemsIn(toJson(answer)))],
    error_in: [overload(["any"], "string", (answer) => errorIn(toJson(answer)))],
    "optional.of": [overload(["any"], "optional", (value) => new Optional(value))],
    "optional.none": [overload([], "optional", () => new Optional(undefined))],
  }),
);

export function scalarText(value: Value): string {
  if (isNumber(value)) return String(value);
  const refused = ["null", "list", "map", "optional"].includes(kindOf(value));
  return refused ? fail(`${describe(value)} cannot be made text`) : asText(toJson(value));
}

function parseBool(text: string): boolean {
  if (/^(1|t|true|True|TRUE)$/.test(text)) return true;
  return /^(0|f|false|False|FALSE)$/.test(text) ? false : fail('the text is not "true" or "false"');
}

function merge(maps: Value[]): Fields {
  return mapOf(maps.flatMap((map) => (isMap(map) ? Object.entries(map) : fail(`cannot merge ${describe(map)}`))));
}

function dayOf(date: Date): string {
  return date.toISOString().slice(0, 10);
}

function dayNumber(time: Date | string): number {
  return startOfDay(asTimestamp(time).getTime()).getTime() / DAY_MS;
}

/** Halves go away from zero, as on an invoice. Fifteen digits drop the binary error that makes 1.005 * 100 fall short. */
function round(value: number | bigint, places: number | bigint): number {
  const scale = 10 ** Number(places);
  const scaled = Math.abs(Number(value)) * scale;
  const rounded = Math.round(scaled < 1e14 ? Number(scaled.toPrecision(15)) : scaled) / scale;
  return double(value < 0 ? 0 - rounded : rounded);
}

function extreme(sign: 1 | -1): Overload[] {
  const pick = (values: Value[]): Value => {
    const [first = fail("the list is empty")] = values;
    return values.reduce((best, value) => (compare(value, best) * sign > 0 ? value : best), first);
  };
  return [overload(["list"], "any", pick), repeating("number", "any", pick), repeating("timestamp", "timestamp", pick)];
}

/** Query languages disagree on whether a backslash escapes, so no spelling of one is safe in all of them. */
function quote(text: string): string {
  if (text.includes("\\") || text.includes("\0")) fail("text with a backslash or a NUL cannot be quoted safely");
  return `'${text.replaceAll("'", "''")}'`;
}
