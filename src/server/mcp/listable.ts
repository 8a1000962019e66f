import { isSpecType } from "@modelcontextprotocol/server";
import { isObject, type Json, type JsonObject } from "../../base/json.js";
import type { ToolDefinition } from "../../base/mcp.js";
import { referredTo } from "../../expr/schema.js";
import { allParts } from "../../policy/schema-parts.js";

const LEAST = { name: "tool", inputSchema: { type: "object" } };

const mended = new WeakMap<ToolDefinition, ToolDefinition>();

/**
 * The SDKs refuse a whole list over one malformed tool, which would take down the tools of every upstream.
 * This mends only what they would refuse. Arguments are still checked against the upstream's own schema.
 */
export function listable(tool: ToolDefinition): ToolDefinition {
  let fitted = mended.get(tool);
  if (!fitted) mended.set(tool, (fitted = mend(tool)));
  return fitted;
}

function mend({ inputSchema, outputSchema, ...rest }: ToolDefinition): ToolDefinition {
  const kept = Object.entries(rest).filter(([key, value]) => isSpecType.Tool({ ...LEAST, [key]: value }));
  const resolves = isObject(outputSchema) && !hasDanglingRef(outputSchema);
  return {
    name: rest.name,
    ...Object.fromEntries(kept),
    inputSchema: { ...tidy(inputSchema), type: "object" },
    ...(resolves && { outputSchema: tidy(outputSchema) }),
  };
}

function tidy(schema: JsonObject): JsonObject {
  const { properties, required } = schema;
  const copy = { ...schema };
  if (isObject(properties)) {
    copy.properties = Object.fromEntries(Object.entries(properties).map(([name, part]) => [name, asObject(part)]));
  } else delete copy.properties;
  if (!Array.isArray(required) || required.some((name) => typeof name !== "string")) delete copy.required;
  return copy;
}

/** `true` and `false` are schemas too, and generators for Rust and Go write them. */
function asObject(part: Json): JsonObject {
  return isObject(part) ? part : part === false ? { not: {} } : {};
}

function hasDanglingRef(schema: JsonObject): boolean {
  const isPointer = ($ref: Json | undefined): boolean => typeof $ref === "string" && $ref.startsWith("#/");
  return allParts(schema).some(({ $ref }) => isPointer($ref) && referredTo(schema, $ref) === undefined);
}
