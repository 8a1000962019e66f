import type { Json } from "../base/json.js";
import { nfc } from "../base/unicode.js";
import { fail } from "./failure.js";

/** CEL's bound: 10,000 years. */
const MAX_DURATION_MS = 315_576_000_000_000;

export class Duration {
  constructor(readonly ms: number) {
    if (Math.abs(ms) > MAX_DURATION_MS) fail("the duration is out of range");
  }
}

/** What `.?` gives. */
export class Optional {
  constructor(readonly value: Value | undefined) {}
}

/** What `type(x)` gives. */
export class TypeValue {
  constructor(readonly name: Kind) {}
}

/** JSON, and what CEL adds to it. A bigint is an int; numbers from JSON are doubles. */
export type Value =
  null | boolean | bigint | number | string | Date | Duration | Optional | TypeValue | Value[] | Fields;
export type Fields = { [key: string]: Value };

export type Kind =
  "null" | "bool" | "int" | "double" | "string" | "list" | "map" | "timestamp" | "duration" | "optional" | "type";

export const TYPE_NAMES: ReadonlyMap<string, TypeValue> = new Map([
  ...(["bool", "int", "double", "string", "list", "map", "timestamp", "duration", "type"] as const).map(
    (name) => [name, new TypeValue(name)] as const,
  ),
  ["null_type", new TypeValue("null")],
]);

export function kindOf(value: Value): Kind {
  if (typeof value === "string") return "string";
  if (typeof value === "number") return "double";
  if (typeof value === "bigint") return "int";
  if (typeof value === "boolean") return "bool";
  if (value === null) return "null";
  if (Array.isArray(value)) return "list";
  if (value instanceof Date) return "timestamp";
  if (value instanceof Duration) return "duration";
  if (value instanceof Optional) return "optional";
  return value instanceof TypeValue ? "type" : "map";
}

/** A kind as a message says it: "a string", "a number", "null". */
export function describeKind(kind: Kind): string {
  if (kind === "int" || kind === "double") return "a number";
  return kind === "null" ? kind : kind === "optional" ? "an optional (add .orValue(…))" : `a ${kind}`;
}

export function describe(value: Value): string {
  return describeKind(kindOf(value));
}

export function isMap(value: Value): value is Fields {
  return kindOf(value) === "map";
}

export function isNumber(value: Value): value is number | bigint {
  return typeof value === "number" || typeof value === "bigint";
}

/** Maps are keyed by text, as in JSON. */
export function asKey(key: Value): string {
  if (typeof key === "string") return key;
  return isNumber(key) || typeof key === "boolean" ? String(key) : fail(`${describe(key)} cannot be a key`);
}

/** Of two entries whose keys are the same in NFC, the later wins. */
export function mapOf(entries: [string, Value][]): Fields {
  return Object.fromEntries(new Map(entries.map((entry) => [nfc(entry[0]), entry])).values());
}

/** An own field or an item, never anything from a prototype; undefined if there is none. */
export function member(holder: Value, key: Value): Value | undefined {
  if (Array.isArray(holder)) return isNumber(key) ? holder[Number(key)] : undefined;
  if (!isMap(holder)) return undefined;
  const name = asKey(key);
  if (!MAY_HAVE_OTHER_SPELLINGS.test(name)) return Object.hasOwn(holder, name) ? holder[name] : undefined;
  const [found, other] = keysInNfc(holder).get(nfc(name)) ?? [];
  // The rule could read one of the two, and the upstream the other.
  if (other !== undefined) fail("two keys of the map differ only in Unicode normalization");
  return found === undefined ? undefined : holder[found];
}

/** NFC turns the Kelvin sign and two Greek signs into ASCII. */
const MAY_HAVE_OTHER_SPELLINGS = /[K;`\u0080-\uffff]/;
const keyIndexes = new WeakMap<Fields, Map<string, string[]>>();

function keysInNfc(map: Fields): Map<string, string[]> {
  let index = keyIndexes.get(map);
  if (index) return index;
  keyIndexes.set(map, (index = new Map<string, string[]>()));
  for (const key of Object.keys(map)) index.set(nfc(key), [key, ...(index.get(nfc(key))?.slice(0, 1) ?? [])]);
  return index;
}

export function toJson(value: Value): Json {
  if (typeof value === "bigint") {
    return Number.isSafeInteger(Number(value)) ? Number(value) : fail("the number is too large for JSON");
  }
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(toJson);
  if (value instanceof Date) return value.toISOString().replace(".000Z", "Z");
  if (value instanceof Duration) return `${value.ms / 1000}s`;
  if (value instanceof Optional) return toJson(value.value ?? null);
  if (value instanceof TypeValue) return value.name === "null" ? "null_type" : value.name;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, toJson(field)]));
}

/** A value as it reads inside text. */
export function asText(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}
