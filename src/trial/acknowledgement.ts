import { isObject, type Json, type JsonObject } from "../base/json.js";

const MAX_DEPTH = 8;
const BLANKS = new Map<Json | undefined, Json>([
  ["string", ""],
  ["number", 0],
  ["integer", 0],
  ["boolean", true],
  ["array", []],
  ["null", null],
]);

/** What a dropped write answers. Clients refuse a success that does not fit the tool's `outputSchema`. */
export function acknowledgement(outputSchema: JsonObject | undefined, args: JsonObject): JsonObject {
  if (!outputSchema) return { content: [{ type: "text", text: JSON.stringify({ ok: true }) }] };
  const value = sample(outputSchema, args, 0);
  return { content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value };
}

/** The smallest value with the schema's required fields and types. A field named like an argument echoes it. */
function sample(schema: Json | undefined, args: JsonObject, depth: number, echo?: Json): Json {
  if (!isObject(schema) || depth > MAX_DEPTH) return null;
  if (schema.const !== undefined) return schema.const;
  if (Array.isArray(schema.enum)) return schema.enum.find((value) => value === echo) ?? schema.enum[0] ?? null;
  const choices = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(choices)) return sample(choices[0], args, depth + 1, echo);
  const blank = BLANKS.get(Array.isArray(schema.type) ? schema.type[0] : schema.type);
  if (blank !== undefined) return typeof blank !== "object" && typeof echo === typeof blank ? (echo ?? blank) : blank;
  const properties = isObject(schema.properties) ? schema.properties : {};
  const required = Array.isArray(schema.required) ? schema.required.filter((key) => typeof key === "string") : [];
  return Object.fromEntries(required.map((key) => [key, sample(properties[key], args, depth + 1, args[key])]));
}
