import type { JsonObject } from "../base/json.js";
import type { ToolDefinition } from "../base/mcp.js";

const statement = (description: string): JsonObject => ({
  type: "object",
  properties: {
    sql: { type: "string", description },
    params: { type: "array", items: {}, description: "The values of $1, $2 and so on. Give a JSON array as text." },
  },
  required: ["sql"],
  additionalProperties: false,
});

/** The tools of a `sql` upstream that has `tools: true`. */
export const SQL_TOOLS: readonly ToolDefinition[] = [
  {
    name: "describe",
    description: "Lists the tables and views of a PostgreSQL database, with their columns, types, keys and references.",
    inputSchema: {
      type: "object",
      properties: { table: { type: "string", description: "Only this table, as `name` or `schema.name`." } },
      additionalProperties: false,
    },
    annotations: { readOnlyHint: true },
  },
  {
    name: "query",
    description: "Runs one SELECT on a PostgreSQL database, read-only. A long result is truncated, and says so.",
    inputSchema: statement("One SELECT."),
    annotations: { readOnlyHint: true },
  },
  {
    name: "execute",
    description:
      "Runs one INSERT, UPDATE or DELETE on a PostgreSQL table that has a key. It is tried and rolled back first, " +
      "and a person may have to approve the rows that it changes.",
    inputSchema: statement("One INSERT, UPDATE or DELETE. It may have RETURNING."),
    annotations: { readOnlyHint: false, destructiveHint: true },
  },
];
