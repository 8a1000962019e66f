import { transact } from "./database.mjs";

/**
 * Registers a tool that does its work in one transaction, and that suffers the next fault in the `faults` table.
 * @template {import("zod").ZodObject} Schema
 * @param {import("@modelcontextprotocol/server").McpServer} server
 * @param {string} name
 * @param {string} description
 * @param {Schema} schema
 * @param {(db: import("better-sqlite3").Database, args: import("zod").output<Schema>) => object} work
 */
export function tool(server, name, description, schema, work) {
  /** @type {import("zod").ZodObject} */
  const inputSchema = schema;
  server.registerTool(name, { description, inputSchema }, async (args) => {
    const { fault, value } = transact((db) => {
      const fault = db
        .prepare("delete from faults where rowid = (select min(rowid) from faults where tool = ?) returning kind")
        .pluck()
        .get(name);
      db.exec("savepoint call");
      const value = work(db, schema.parse(args));
      if (fault === "drop_write") db.exec("rollback to call");
      return { fault, value };
    });
    if (fault === "lose_reply") await new Promise(() => {});
    return { content: [{ type: "text", text: JSON.stringify(value) }] };
  });
}
