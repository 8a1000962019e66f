// The program that sqlite.ts starts: it answers one JSON-RPC request a line from the database named in its argument.
import { createInterface } from "node:readline";
import Database from "better-sqlite3";
import type { Json, JsonObject } from "../../base/json.js";
import { messageOf } from "../../base/problem.js";
import type { Query } from "./sql.js";

const [path = ""] = process.argv.slice(2);

for await (const line of createInterface({ input: process.stdin })) {
  const { id, params } = JSON.parse(line) as { id?: number; params: Query };
  if (id !== undefined) process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...reply(params) })}\n`);
}

/** The file is opened for each query, so one that has been replaced is never read through a stale handle. */
function reply(query: Query): JsonObject {
  let db: Database.Database | undefined;
  try {
    db = new Database(path, { readonly: true, fileMustExist: true });
    return { result: { rows: select(db, query) } };
  } catch (error) {
    const message = db ? messageOf(error) : `${path} could not be opened (${messageOf(error)})`;
    return { error: { code: db ? -32603 : -32000, message } };
  } finally {
    db?.close();
  }
}

function select(db: Database.Database, { text, values, limit }: Query): Json[] {
  const statement = db.prepare<object, Record<string, unknown>>(text).safeIntegers();
  if (!statement.reader || !statement.readonly) throw new Error("a lookup runs in read-only mode");
  const rows: Json[] = [];
  for (const row of statement.iterate(Object.fromEntries(values.map((value, index) => [index + 1, bindable(value)])))) {
    rows.push(Object.fromEntries(Object.entries(row).map(([column, cell]) => [column, toJson(cell)])));
    if (rows.length >= limit) break;
  }
  return rows;
}

/** A whole number is bound as an integer: as a real, 17 would not equal the text "17". */
function bindable(value: Json): unknown {
  if (typeof value === "boolean" || (typeof value === "number" && Number.isSafeInteger(value))) return BigInt(value);
  return typeof value === "object" && value !== null ? JSON.stringify(value) : value;
}

function toJson(cell: unknown): Json {
  if (typeof cell === "bigint") return Number.isSafeInteger(Number(cell)) ? Number(cell) : String(cell);
  if (typeof cell === "number" && !Number.isFinite(cell)) return String(cell);
  return Buffer.isBuffer(cell) ? `\\x${cell.toString("hex")}` : (cell as Json);
}
