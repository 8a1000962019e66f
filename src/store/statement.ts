import { type Compilable, type CompiledQuery, type QueryResult, type RawBuilder, sql } from "kysely";
import type { Db, Engine, Tables } from "./schema.js";

// Building and compiling a query costs several times what SQLite takes to run it, so those of every call are compiled once.

/** The store, or a transaction on it. */
export type Queryable = Pick<Engine, "db" | "kind">;

/** Few enough that statements repeat, and so stay prepared. */
const ROWS_PER_INSERT = 32;

/** A placeholder for a value while a query is built. */
class Slot {
  constructor(readonly name: string) {}
}

const SLOTS = new Proxy({}, { get: (_, name) => new Slot(String(name)) });

/** `build` runs once per dialect, on placeholders. It may put `values` into the query, but must not inspect them. */
export function statement<Values extends Record<string, unknown>, Row>(
  build: (db: Db, values: Values) => Compilable<Row>,
): (on: Queryable, values: Values) => Promise<QueryResult<Row>> {
  const compiled: { [kind in Engine["kind"]]?: CompiledQuery<Row> } = {};
  return ({ db, kind }, values) => {
    const query = (compiled[kind] ??= build(db, SLOTS as Values).compile());
    const parameters = query.parameters.map((each) => (each instanceof Slot ? values[each.name] : each));
    return run(db, query, parameters);
  };
}

/** For a LIMIT. With a bare parameter there, SQLite would plan the query again on every bind. */
export function unplanned(limit: number): RawBuilder<number> {
  return sql`0 + ${limit}`;
}

const inserts = new Map<string, { query: CompiledQuery; columns: string[] }>();

export async function insertAll<T extends keyof Tables>(
  { db, kind }: Queryable,
  table: T,
  rows: readonly Tables[T][],
): Promise<void> {
  for (let from = 0; from < rows.length; from += ROWS_PER_INSERT) {
    const chunk: readonly Tables[keyof Tables][] = rows.slice(from, from + ROWS_PER_INSERT);
    const key = `${kind} ${table} ${chunk.length}`;
    const insert = inserts.get(key) ?? {
      query: db.insertInto<keyof Tables>(table).values(chunk).compile(),
      columns: Object.keys(chunk[0] ?? {}),
    };
    inserts.set(key, insert);
    const parameters: unknown[] = [];
    for (const row of chunk as readonly Record<string, unknown>[]) {
      for (const column of insert.columns) parameters.push(row[column]);
    }
    await run(db, insert.query, parameters);
  }
}

function run<Row>(db: Db, compiled: CompiledQuery<Row>, parameters: unknown[]): Promise<QueryResult<Row>> {
  return db.executeQuery({ ...compiled, parameters });
}
