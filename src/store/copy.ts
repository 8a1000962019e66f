import { sql, type SqlBool } from "kysely";
import { UserError } from "../base/problem.js";
import type { Db, Tables } from "./schema.js";
import { insertAll, type Queryable } from "./statement.js";
import type { Store } from "./store.js";

const PAGE = 512;

/** Every table but the head, with its primary key. */
const KEYS: { [T in Exclude<keyof Tables, "head">]: (keyof Tables[T] & string)[] } = {
  calls: ["seq"],
  locks: ["key"],
  spends: ["call", "key"],
  marks: ["subject", "call"],
  lost_answers: ["key", "call"],
  heartbeat: ["id"],
  approvals: ["seq"],
  incidents: ["seq"],
  runs: ["seq"],
  rulebooks: ["hash"],
  outbox: ["seq"],
  audit: ["seq"],
  checkpoints: ["seq"],
  sessions: ["id"],
  tallies: ["metric", "key", "hour"],
};

/** Atomically copies a snapshot of a store into an empty one. Returns each table's row count. */
export function copyStore(from: Store, to: Store): Promise<Record<string, number>> {
  return from.snapshot((source) =>
    to.write(async (tx) => {
      const { db } = tx;
      const target = await db.selectFrom("head").selectAll().executeTakeFirstOrThrow();
      if (target.last_seq > 0 || target.audit_seq > 0)
        throw new UserError("The target store is not empty. Nothing was copied.");
      await db
        .updateTable("head")
        .set(await source.selectFrom("head").selectAll().executeTakeFirstOrThrow())
        .execute();
      const counts: Record<string, number> = {};
      for (const table of Object.keys(KEYS) as (keyof typeof KEYS)[])
        counts[table] = await copyTable(source, tx, table);
      return counts;
    }),
  );
}

async function copyTable(source: Db, target: Queryable, table: keyof typeof KEYS): Promise<number> {
  const keys = sql.join(KEYS[table].map((name) => sql.ref(name)));
  let rest = sql<SqlBool>`true`;
  for (let count = 0; ; count += PAGE) {
    const query = sql<
      Tables[typeof table]
    >`select * from ${sql.table(table)} where ${rest} order by ${keys} limit ${PAGE}`;
    const { rows } = await query.execute(source);
    await insertAll(target, table, rows);
    const last: Record<string, unknown> | undefined = rows[PAGE - 1];
    if (last === undefined) return count + rows.length;
    rest = sql<SqlBool>`(${keys}) > (${sql.join(KEYS[table].map((name) => last[name]))})`;
  }
}
