import { CompiledQuery, Kysely, PostgresDialect } from "kysely";
import pg from "pg";
import type { Engine, Tables } from "./schema.js";

// The audit chain needs one writer at a time anyway, so one lock makes every check-then-write atomic.
// The idle limit keeps a frozen replica from holding it.
const BEGIN = CompiledQuery.raw(`
  begin isolation level read committed;
  set local synchronous_commit = on;
  set local lock_timeout = '5s';
  set local idle_in_transaction_session_timeout = '5s';
  select pg_advisory_xact_lock(8750)`);
const NOW = CompiledQuery.raw("select (extract(epoch from clock_timestamp()) * 1000)::bigint as now");

export function openPostgres(url: string): Engine {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.NUMERIC, Number);
  const pool = new pg.Pool({
    connectionString: url,
    types,
    max: 8,
    keepAlive: true,
    connectionTimeoutMillis: 5000,
    query_timeout: 60_000,
    application_name: "readback",
  });
  // A lost connection fails the next query that uses it. Without a listener, its event would crash the process.
  const ignore = (): void => undefined;
  pool.on("error", ignore).on("connect", (client) => client.on("error", ignore));
  return {
    kind: "postgres",
    db: new Kysely<Tables>({ dialect: new PostgresDialect({ pool }) }),
    async begin(connection) {
      await connection.executeQuery(BEGIN);
      const { rows } = await connection.executeQuery<{ now: number }>(NOW);
      return Number(rows[0]?.now);
    },
  };
}
