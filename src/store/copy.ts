import { sql, type SqlBool } from "kysely";
import { UserError } from "../base/problem.js";
import { appendToLog, oldestPending, readMeta, readPending, saveMeta } from "./audit-log.js";
import type { Db, Tables } from "./schema.js";
import { copySearchQueue } from "./search/upkeep.js";
import { insertAll } from "./statement.js";
import type { Store } from "./store.js";
import type { Tx } from "./transaction.js";

const PAGE = 512;

/** Every table that is copied row by row, with its primary key. */
const KEYS: { [T in Exclude<keyof Tables, "meta" | "audit_pending" | "search_queue">]: (keyof Tables[T] & string)[] } =
  {
    calls: ["seq"],
    locks: ["key"],
    spends: ["call", "key"],
    marks: ["subject", "call"],
    lost_answers: ["key", "call"],
    heartbeat: ["id"],
    approvals: ["seq"],
    incidents: ["seq"],
    runs: ["seq"],
    messages: ["run", "position"],
    rulebooks: ["hash"],
    outbox: ["seq"],
    audit: ["seq"],
    checkpoints: ["seq"],
    sessions: ["id"],
    connections: ["id"],
    sealed_values: ["id"],
    search_terms: ["term", "seq"],
    search_entries: ["source", "seq"],
    figures: ["metric", "key", "hour"],
  };

/** Atomically copies a snapshot of a store into an empty one. Returns each table's row count. */
export function copyStore(from: Store, to: Store): Promise<Record<string, number>> {
  return from.snapshot((source) =>
    to.write(async (tx) => {
      const target = await readMeta(tx);
      if (target.last_seq > 0 || target.audit_seq > 0 || (await oldestPending(tx.db)))
        throw new UserError("The target store is not empty. Nothing was copied.");
      const counts: Record<string, number> = {};
      for (const table of Object.keys(KEYS) as (keyof typeof KEYS)[])
        counts[table] = await copyTable(source, tx, table);
      await copySearchQueue(source, tx);
      const meta = await readMeta({ db: source, kind: from.kind });
      const chained = meta.audit_seq;
      await appendToLog(tx, meta, await readPending(source));
      await saveMeta(tx, meta);
      return { ...counts, audit: (counts.audit ?? 0) + meta.audit_seq - chained };
    }),
  );
}

async function copyTable(source: Db, target: Tx, table: keyof typeof KEYS): Promise<number> {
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
