import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { referredTo } from "../../expr/schema.js";
import { allParts } from "../../policy/schema-parts.js";

const TYPES = new Set<Json>(["string", "integer", "number", "boolean", "array", "object", "null"]);

const isSchema = (value: Json): boolean => isObject(value) || typeof value === "boolean";
const isNumber = (value: Json): boolean => typeof value === "number";

const KEYWORDS = new Map<string, (value: Json) => boolean>([
  ["type", (value) => [value].flat().every((name) => TYPES.has(name))],
  ["enum", (value) => Array.isArray(value) && value.length > 0],
  ["pattern", (value) => typeof value === "string" && isJavaScriptPattern(value)],
  ["properties", (value) => isObject(value) && Object.values(value).every((part) => part !== null)],
  ["items", (value) => value !== null],
  ["additionalProperties", isSchema],
  ...["required", "allOf", "anyOf", "oneOf"].map((keyword) => [keyword, Array.isArray] as const),
  ...[
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
  ].map((keyword) => [keyword, isNumber] as const),
]);

/** The SDKs' clients compile output schemas, and one that fails to takes its tool, or the whole list, with it. */
export function clientCanCompile(schema: JsonObject): boolean {
  return allParts(schema).every((part) => {
    const { $ref, nullable, type } = part;
    if (typeof $ref === "string" && $ref.startsWith("#/") && referredTo(schema, $ref) === undefined) return false;
    if (nullable !== undefined && type === undefined) return false;
    return Object.entries(part).every(([keyword, value]) => KEYWORDS.get(keyword)?.(value) ?? true);
  });
}

function isJavaScriptPattern(pattern: string): boolean {
  try {
    return new RegExp(pattern, "u").unicode;
  } catch {
    return false;
  }
}
