import { isObject, type Json } from "../base/json.js";
import { isReadablePattern } from "./schema-pattern.js";

/** A keyword's value as JSON Schema spells it, or undefined if it says nothing that can be enforced. */
type Repair = (value: Json) => Json | undefined;

const TYPES = new Map(
  Object.entries({
    string: "string str text",
    integer: "integer int long short int32 int64 uint uint32 uint64",
    number: "number float double decimal float32 float64",
    boolean: "boolean bool",
    array: "array list tuple",
    object: "object dict map",
    null: "null none",
  }).flatMap(([type, names]) => names.split(" ").map((name) => [name, type] as const)),
);

const type: Repair = (value) => {
  const types = (listOf(value) ?? [value]).map((name) =>
    name === null ? "null" : typeof name === "string" ? TYPES.get(name.toLowerCase()) : undefined,
  );
  if (types.length === 0 || !types.every((name) => name !== undefined)) return undefined;
  return typeof value === "string" ? types[0] : [...new Set(types)];
};

const number: Repair = (value) => {
  const parsed = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  return Number.isFinite(parsed) ? parsed : undefined;
};

const NUMBERS = `minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems minContains
  maxContains minProperties maxProperties`.split(/\s+/);

const REPAIRS = new Map<string, Repair>([
  ...NUMBERS.map((keyword) => [keyword, number] as const),
  ["type", type],
  ["multipleOf", (value) => (Number(number(value)) > 0 ? number(value) : undefined)],
  ["enum", (value) => (listOf(value)?.length ? listOf(value) : undefined)],
  ["required", (value) => (listOf(value) ?? [value]).filter((name) => typeof name === "string")],
  ["pattern", (value) => (typeof value === "string" && isReadablePattern(value) ? value : undefined)],
  ["format", (value) => (typeof value === "string" ? value : undefined)],
  ["uniqueItems", (value) => value === true || value === "true"],
  ["dependentRequired", (value) => (isObject(value) ? value : undefined)],
]);

/** For keywords that hold no subschema. Go writes null for what is not set. */
export function repairKeyword(keyword: string, value: Json): Json | undefined {
  if (value === null) return keyword === "const" || keyword === "default" ? null : undefined;
  const repair = REPAIRS.get(keyword);
  return repair ? repair(value) : value;
}

/** PHP writes a list with gaps in its keys as an object. */
export function listOf(value: Json): Json[] | undefined {
  if (Array.isArray(value)) return value;
  return isObject(value) && Object.keys(value).every((key) => /^\d+$/.test(key)) ? Object.values(value) : undefined;
}
