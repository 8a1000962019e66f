import pg from "pg";
import type { Json } from "../../base/json.js";
import { parseExact } from "../../base/json-text.js";
import { whyNotConnected } from "../../base/postgres-errors.js";
import { messageOf } from "../../base/problem.js";
import { type Failure, lost, neverLeft } from "../attempt.js";
import type { ConnectionDeps } from "../deps.js";
import type { Driver, Query } from "./sql.js";
import { asSubquery } from "./subquery.js";

const CONNECTIONS = 8;
const CONNECT_TIMEOUT_MS = 10_000;

export function postgresDriver(url: string, { bounds }: ConnectionDeps): Driver {
  const pool = new pg.Pool({
    connectionString: url,
    max: CONNECTIONS,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    application_name: "readback lookups",
  });
  // A connection that breaks is dropped from the pool, and a query on it fails by itself.
  pool.on("error", () => undefined).on("connect", (client) => client.on("error", () => undefined));

  async function run(query: Query, signal: AbortSignal): Promise<Json[] | Failure> {
    const client = await pool.connect().catch((error: unknown) => `could not connect (${whyNotConnected(error)})`);
    if (typeof client === "string") return neverLeft(client);
    const hangUp = (): void => void client.end();
    signal.addEventListener("abort", hangUp);
    try {
      signal.throwIfAborted();
      const rows = await select(client, query);
      return rows.map((row) => parseExact(row, bounds.depth, losesDigits));
    } catch (error) {
      if (!(error instanceof pg.DatabaseError)) return lost(messageOf(error));
      return { end: "rpc_error", error: { code: -32603, message: `${error.message} (SQLSTATE ${error.code})` } };
    } finally {
      const broken = await client.query("rollback").then(
        () => false,
        () => true,
      );
      signal.removeEventListener("abort", hangUp);
      client.release(broken);
    }
  }

  return { run, close: () => (pool.ending ? Promise.resolve() : pool.end()) };
}

/** The server writes the JSON, so every type comes out in one spelling and no digit passes through a double. */
async function select(client: pg.PoolClient, { text, values, limit, timeoutMs }: Query): Promise<string[]> {
  await client.query(
    `begin read only; set local statement_timeout = ${Math.ceil(timeoutMs)}; set local time zone 'UTC'`,
  );
  const inner = asSubquery(text, values);
  const config = {
    text: `select row_to_json(readback_row)::text as row from (\n${inner.text}\n) readback_row limit ${limit}`,
    values: inner.values,
    // The extended protocol takes one statement only, so a query cannot end the transaction and go on.
    queryMode: "extended",
  };
  return (await client.query<{ row: string }>(config)).rows.map(({ row }) => row);
}

/** A `numeric` is exact in its fraction too. */
export function losesDigits(literal: string): boolean {
  const digits = (number: string): string => number.replace(/e.*|[-.]/gi, "").replace(/^0+|(?<!0)0+$/g, "");
  return digits(literal) !== digits(String(Number(literal)));
}
