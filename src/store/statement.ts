import { type Compilable, type CompiledQuery, type Insertable, type QueryResult, type RawBuilder, sql } from "kysely";
import type { Db, Dialect, Tables } from "./schema.js";
import { Tx } from "./transaction.js";

// Building and compiling a query costs several times what SQLite takes to run it, so those of every call are compiled once.

/** The store, or a transaction on it. */
export type Queryable = { db: Db; kind: Dialect };

type Build<Values, Row> = (db: Db, values: Values, dialect: Dialect) => Compilable<Row>;

/** Few enough that statements repeat, and so stay prepared. */
const ROWS_PER_INSERT = 32;

/** A placeholder for a value while a query is built. */
class Slot {
  constructor(readonly name: string) {}
}

const SLOTS = new Proxy({}, { get: (_, name) => new Slot(String(name)) });

/** `build` runs once per dialect, on placeholders. It may put `values` into the query, but must not inspect them. */
export function prepared<Values extends Record<string, unknown>, Row>(
  build: Build<Values, Row>,
): (on: Queryable, values: Values) => CompiledQuery<Row> {
  const compiled: { [kind in Dialect | "locking"]?: CompiledQuery<Row> } = {};
  return (on, values) => {
    const kind = on.kind === "postgres" && on instanceof Tx ? "locking" : on.kind;
    const query = (compiled[kind] ??= build(on.db, SLOTS as Values, on.kind).compile());
    const parameters = query.parameters.map((each) => (each instanceof Slot ? values[each.name] : each));
    return { ...query, parameters };
  };
}

/** A prepared query that is run for its result. */
export function statement<Values extends Record<string, unknown>, Row>(
  build: Build<Values, Row>,
): (on: Queryable, values: Values) => Promise<QueryResult<Row>> {
  const bind = prepared(build);
  return (on, values) => on.db.executeQuery(bind(on, values));
}

/** Up to this many keys are looked up one by one. */
export const FEW_KEYS = 16;
const KEYS_PER_SELECT = 256;

/**
 * A prepared query for the rows of any number of keys. A statement for each of thousands would take quadratic time,
 * since Kysely wakes all that wait for a transaction's connection whenever one ends.
 */
export function byKeys<Row>(
  build: (db: Db, keys: string[]) => Compilable<Row>,
): (on: Queryable, keys: readonly string[]) => Promise<Row[]> {
  const ofSize = (size: number) => {
    const spread = (keys: Record<number, string>): string[] =>
      Array.from({ length: size }, (_, at) => keys[at] ?? keys[0] ?? "");
    const select = statement((db, keys: Record<string, string>) => build(db, spread(keys)));
    return { size, run: (on: Queryable, keys: string[]) => select(on, Object.fromEntries(spread(keys).entries())) };
  };
  const [one, many] = [ofSize(1), ofSize(KEYS_PER_SELECT)];
  return async (on, keys) => {
    const { size, run } = keys.length > FEW_KEYS ? many : one;
    const results = [];
    for (let from = 0; from < keys.length; from += size) results.push(run(on, keys.slice(from, from + size)));
    return (await Promise.all(results)).flatMap(({ rows }) => rows);
  };
}

/** A prepared change whose result nobody needs, so that it costs no round trip of its own. */
export function deferred<Values extends Record<string, unknown>>(
  build: Build<Values, unknown>,
): (tx: Tx, values: Values) => Promise<void> {
  const bind = prepared(build);
  return (tx, values) => tx.send(bind(tx, values));
}

/** For a LIMIT. With a bare parameter there, SQLite would plan the query again on every bind. */
export function unplanned(limit: number): RawBuilder<number> {
  return sql`0 + ${limit}`;
}

const inserts = new Map<string, { query: CompiledQuery; columns: string[] }>();

export async function insertAll<T extends keyof Tables>(
  tx: Tx,
  table: T,
  rows: readonly Insertable<Tables[T]>[],
): Promise<void> {
  for (let from = 0; from < rows.length; from += ROWS_PER_INSERT) {
    const chunk = rows.slice(from, from + ROWS_PER_INSERT);
    const key = `${tx.kind} ${table} ${chunk.length}`;
    const insert = inserts.get(key) ?? {
      query: tx.db.insertInto(table).values(chunk).compile(),
      columns: Object.keys(chunk[0] ?? {}),
    };
    inserts.set(key, insert);
    const parameters: unknown[] = [];
    for (const row of chunk as readonly Record<string, unknown>[]) {
      for (const column of insert.columns) parameters.push(row[column]);
    }
    await tx.send({ ...insert.query, parameters });
  }
}
