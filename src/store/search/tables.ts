import { sql } from "kysely";
import type { Db, Dialect } from "../schema.js";

export const INDEXED_TABLES = ["calls", "runs"] as const;
export type IndexedTable = (typeof INDEXED_TABLES)[number];

/** The part of the migration to format 2 that adds the search index. What the store already holds is queued for it. */
export async function createSearchTables(db: Db, dialect: Dialect): Promise<void> {
  const id = dialect === "sqlite" ? sql`integer` : sql`bigint generated always as identity`;
  const clustered = dialect === "sqlite" ? sql`without rowid` : sql``;
  const statements = [
    sql`create table search_queue (id ${id} primary key, source text not null, seq bigint not null)`,
    sql`create table search_terms (term bigint not null, seq bigint not null, primary key (term, seq)) ${clustered}`,
    sql`create table search_entries (source text not null, seq bigint not null, doc text not null,
      primary key (source, seq))`,
    // Format 1 counted each call once, as it was first answered. `figures` follows every change.
    sql`drop table tallies`,
    sql`create table figures (metric text not null, key text not null, hour bigint not null, count bigint not null,
      primary key (metric, key, hour)) ${clustered}`,
    sql`insert into search_queue (source, seq)
      select 'calls', seq from calls union all select 'runs', seq from runs order by 2`,
    ...(dialect === "sqlite" ? sqliteTriggers() : postgresTriggers()),
  ];
  for (const statement of statements) await statement.execute(db);
}

// Triggers queue each change in its own commit, with no statement or round trip added to a call.

function sqliteTriggers() {
  return INDEXED_TABLES.flatMap((table) =>
    Object.entries({ added: "insert", changed: "update of doc" }).map(([name, event]) =>
      sql.raw(`create trigger ${table}_${name} after ${event} on ${table}
        begin insert into search_queue (source, seq) values ('${table}', new.seq); end`),
    ),
  );
}

function postgresTriggers() {
  return [
    sql`create function readback_queue() returns trigger language plpgsql as $$ begin
      insert into search_queue (source, seq) values (tg_table_name, new.seq);
      return null;
    end $$`,
    ...INDEXED_TABLES.map((table) =>
      sql.raw(`create trigger ${table}_changed after insert or update of doc on ${table}
        for each row execute function readback_queue()`),
    ),
  ];
}
