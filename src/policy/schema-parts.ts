import { isObject, type Json, type JsonObject } from "../base/json.js";
import { referredTo } from "../expr/schema.js";

const IN_PLACE = ["allOf", "anyOf", "oneOf", "then", "else"];
const IN_PLACE_BY_NAME = ["dependentSchemas", "dependencies"];
const NESTED = [
  "if",
  "not",
  "items",
  "prefixItems",
  "additionalItems",
  "unevaluatedItems",
  "contains",
  "additionalProperties",
  "unevaluatedProperties",
  "propertyNames",
];
const NESTED_BY_NAME = ["properties", "patternProperties", "$defs", "definitions"];

/** The subschemas that describe the top-level object itself: the root, and what it combines or refers to. */
export function topLevelParts(root: JsonObject): JsonObject[] {
  return reachable(root, IN_PLACE, IN_PLACE_BY_NAME);
}

export function allParts(root: JsonObject): JsonObject[] {
  return reachable(root, [...IN_PLACE, ...NESTED], [...IN_PLACE_BY_NAME, ...NESTED_BY_NAME]);
}

function reachable(root: JsonObject, keywords: string[], keywordsByName: string[]): JsonObject[] {
  const parts = new Set([root]);
  for (const part of parts) {
    const children = [
      ...keywords.flatMap((keyword) => part[keyword]),
      ...keywordsByName.flatMap((keyword) => Object.values(mapOf(part[keyword]))),
      referredTo(root, part.$ref),
    ];
    for (const child of children) if (isObject(child)) parts.add(child);
  }
  return [...parts];
}

export function mapOf(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}

/** The same schema, neither declaring nor requiring these top-level properties. */
export function withoutProperties(schema: JsonObject, names: readonly string[]): JsonObject {
  if (names.length === 0) return schema;
  const copy = withMovableParts(schema);
  for (const part of topLevelParts(copy)) {
    for (const name of names) delete mapOf(part.properties)[name];
    if (Array.isArray(part.required)) part.required = part.required.filter((name) => !names.some((n) => n === name));
  }
  return copy;
}

/** A copy whose `$ref`s all point at a whole definition, so that any other part can be moved or dropped. */
export function withMovableParts(schema: JsonObject): JsonObject {
  const copy = JSON.parse(JSON.stringify(schema)) as JsonObject;
  const hoisted = new Map<Json, string>();
  for (const part of allParts(copy)) {
    if (typeof part.$ref !== "string" || /^#(\/(\$defs|definitions)\/[^/]+)?$/.test(part.$ref)) continue;
    const target = referredTo(copy, part.$ref);
    if (target === undefined) continue;
    if (!hoisted.has(target)) hoisted.set(target, `readback_${hoisted.size}`);
    part.$ref = `#/$defs/${hoisted.get(target)}`;
  }
  for (const [target, name] of hoisted) copy.$defs = { ...mapOf(copy.$defs), [name]: structuredClone(target) };
  return copy;
}
