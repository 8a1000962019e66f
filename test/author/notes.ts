import { join } from "node:path";
import type { JsonObject } from "../../src/base/json.js";
import type { ToolDefinition } from "../../src/base/mcp.js";

export const NOTES_SERVER = join(import.meta.dirname, "notes-server.mjs");

/** Parameters are written as `id:integer title?`; the type is string unless it is given, and an array holds strings. */
export function tool(name: string, params = "", annotations?: JsonObject): ToolDefinition {
  const all = [...params.matchAll(/(\w+)(\??)(?::(\w+))?/g)];
  const properties = Object.fromEntries(
    all.map(([, key, , type = "string"]) => [key, { type, ...(type === "array" && { items: { type: "string" } }) }]),
  );
  const required = all.filter(([, , optional]) => !optional).map(([, key]) => key!);
  return { name, inputSchema: { type: "object", properties, required }, ...(annotations && { annotations }) };
}

export const NOTES_TOOLS = [
  tool("get_note", "note_id"),
  tool("create_note", "title"),
  tool("update_note", "note_id title? pinned?:boolean"),
  tool("close_note", "note_id"),
  tool("delete_note", "note_id"),
  tool("list_tags", "note_id"),
  tool("add_tag", "note_id name"),
  tool("remove_tag", "note_id tag_id:integer"),
];
