import { isSpecType } from "@modelcontextprotocol/server";
import { isObject, type Json, type JsonObject } from "../../base/json.js";
import type { ToolDefinition } from "../../base/mcp.js";
import { clientCanCompile } from "./client-can-compile.js";

const MINIMAL_SCHEMA = { name: "tool", inputSchema: { type: "object" } };

const repairCache = new WeakMap<ToolDefinition, ToolDefinition>();

/**
 * The SDKs reject a whole list for one malformed tool, which would hide the tools of every upstream.
 * This repairs only what they would reject. Arguments are still validated against the upstream's own schema.
 */
export function listable(tool: ToolDefinition): ToolDefinition {
  let fitted = repairCache.get(tool);
  if (!fitted) repairCache.set(tool, (fitted = repairTool(tool)));
  return fitted;
}

function repairTool({ inputSchema, outputSchema, ...rest }: ToolDefinition): ToolDefinition {
  const kept = Object.entries(rest).filter(([key, value]) => isSpecType.Tool({ ...MINIMAL_SCHEMA, [key]: value }));
  const output = isObject(outputSchema) && repairSchema(outputSchema);
  return {
    name: rest.name,
    ...Object.fromEntries(kept),
    inputSchema: { ...repairSchema(inputSchema), type: "object" },
    ...(output && clientCanCompile(output) && { outputSchema: output }),
  };
}

function repairSchema(schema: JsonObject): JsonObject {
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
