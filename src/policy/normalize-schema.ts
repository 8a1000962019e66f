import { isObject, type Json, type JsonObject } from "../base/json.js";
import { listOf, repairKeyword } from "./schema-keywords.js";
import { mapOf } from "./schema-parts.js";
import { SchemaRefs } from "./schema-refs.js";

const ONE_SCHEMA = new Set(
  `if then else not contains propertyNames items additionalItems unevaluatedItems additionalProperties
  unevaluatedProperties`.split(/\s+/),
);
const SCHEMA_LISTS = new Set(["allOf", "anyOf", "oneOf", "prefixItems"]);
const SCHEMA_MAPS = new Set(["properties", "patternProperties", "dependentSchemas", "dependencies"]);
/** References are resolved here, so names are of no more use. `$async` would make every answer a truthy promise. */
const DROPPED = new Set(["$id", "id", "$anchor", "$schema", "$defs", "definitions", "$ref", "$async", "nullable"]);

/** What a generator or a person meant by a schema, as valid JSON Schema. The schema that agents see is not changed. */
export function normalizeSchema(root: JsonObject): JsonObject {
  const refs = new SchemaRefs(root);
  const names = new Map<Json, string>();

  function reference(ref: string, from: JsonObject): string | undefined {
    const target = refs.resolve(ref, from);
    // A definition that was left out declares nothing. Another document is never fetched, so it fails to compile.
    if (target === undefined) return ref === "" || ref.startsWith("#") ? undefined : ref;
    if (!names.has(target)) names.set(target, `part${names.size}`);
    return `#/$defs/${names.get(target)}`;
  }

  function subschema(value: Json): Json {
    if (typeof value === "boolean") return value;
    // PHP writes an empty object as `[]`, and people write a bare type.
    return normalize(isObject(value) ? value : typeof value === "string" ? { type: value } : {});
  }

  function keywordValue(keyword: string, value: Json): Json | undefined {
    if (value === null) return repairKeyword(keyword, value);
    if (SCHEMA_LISTS.has(keyword) || (keyword === "items" && Array.isArray(value))) {
      const parts = listOf(value) ?? [value];
      return parts.length > 0 ? parts.map(subschema) : undefined;
    }
    if (ONE_SCHEMA.has(keyword)) return value === "false" ? false : subschema(value);
    if (!SCHEMA_MAPS.has(keyword)) return repairKeyword(keyword, value);
    const entry = (inner: Json): Json =>
      keyword === "dependencies" && Array.isArray(inner) ? inner : subschema(inner);
    return Object.fromEntries(Object.entries(mapOf(value)).map(([name, inner]) => [name, entry(inner)]));
  }

  function normalize(source: JsonObject): JsonObject {
    const part: JsonObject = Object.fromEntries(
      Object.entries(source).flatMap(([keyword, value]) => {
        const repaired = DROPPED.has(keyword) ? undefined : keywordValue(keyword, value);
        return repaired === undefined ? [] : [[keyword, repaired]];
      }),
    );
    const ref = typeof source.$ref === "string" ? reference(source.$ref, source) : undefined;
    if (ref !== undefined) part.$ref = ref;
    // A pattern beside a format is the server's own test of that format.
    if (part.pattern !== undefined) delete part.format;
    if (source.exclusiveMinimum === true && part.minimum !== undefined) part.exclusiveMinimum = part.minimum;
    if (source.exclusiveMaximum === true && part.maximum !== undefined) part.exclusiveMaximum = part.maximum;
    settleRequired(part, source);
    shareProperties(part);
    return source.nullable === true || source["x-nullable"] === true ? orNull(part) : part;
  }

  const schema = normalize(root);
  const definitions: JsonObject = {};
  // A Map's iterator visits what is added meanwhile.
  for (const [target, name] of names) definitions[name] = subschema(target);
  return { ...schema, $defs: definitions, ...(typeof root.$schema === "string" && { $schema: root.$schema }) };
}

/** Draft 3 says `required: true` on the property. zod lists a property as required though it fills in its default. */
function settleRequired(part: JsonObject, source: JsonObject): void {
  const properties = mapOf(source.properties);
  const flagged = Object.keys(properties).filter((name) => mapOf(properties[name]).required === true);
  const listed = [part.required ?? []].flat().filter((name) => typeof name === "string");
  const required = [...new Set([...listed, ...flagged])];
  if (required.length > 0)
    part.required = required.filter((name) => (mapOf(properties[name]).default ?? null) === null);
}

/** zod writes an intersection as `allOf` of closed objects, each of which would refuse the others' properties. */
function shareProperties({ allOf }: JsonObject): void {
  const closed = [allOf ?? []].flat().filter((part) => mapOf(part).additionalProperties === false);
  const names = closed.flatMap((part) => Object.keys(mapOf(mapOf(part).properties)));
  for (const part of closed.map(mapOf))
    part.properties = { ...Object.fromEntries(names.map((name) => [name, true])), ...mapOf(part.properties) };
}

function orNull(part: JsonObject): JsonObject {
  const isPlain = ["$ref", "allOf", "anyOf", "oneOf", "enum", "const"].every((keyword) => part[keyword] === undefined);
  if (!isPlain) return { anyOf: [part, { type: "null" }] };
  return part.type === undefined ? part : { ...part, type: [...new Set([part.type, "null"].flat())] };
}
