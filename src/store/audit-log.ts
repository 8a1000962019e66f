import { entryHash } from "./audit-chain.js";
import type { Db, Tables } from "./schema.js";
import { deferred, insertAll, type Queryable, statement } from "./statement.js";
import type { Recorded, Tx } from "./transaction.js";

const PENDING_PAGE = 200;

type Meta = Tables["meta"];

const selectMeta = statement((db) => db.selectFrom("meta").selectAll());

export const saveMeta = deferred((db, { last_seq, audit_seq, audit_hash }: Meta) =>
  db.updateTable("meta").set({ last_seq, audit_seq, audit_hash }),
);

export async function readMeta(on: Queryable): Promise<Meta> {
  const [meta] = (await selectMeta(on, {})).rows;
  if (!meta) throw new Error("the store's meta row is missing");
  return meta;
}

/** Chains the entries onto the log. The caller saves `meta`, which this moves on. */
export async function appendToLog(tx: Tx, meta: Meta, recorded: readonly Recorded[]): Promise<void> {
  const rows: Tables["audit"][] = [];
  for (const { at, entries } of recorded) {
    for (const { type, data } of entries) {
      const entry = { seq: ++meta.audit_seq, at, type, data, prev: meta.audit_hash, hash: "" };
      meta.audit_hash = entry.hash = entryHash(entry);
      rows.push(entry);
    }
  }
  await insertAll(tx, "audit", rows);
}

/** Moves a page of what transactions have left pending into the log. True if there may be more. */
export async function chainPending(tx: Tx): Promise<boolean> {
  const page = tx.db.selectFrom("audit_pending").select("seq").orderBy("seq").limit(PENDING_PAGE);
  const take = tx.db.deleteFrom("audit_pending").where("seq", "in", page).returningAll();
  await tx.lock("audit");
  const [meta, rows] = await Promise.all([readMeta(tx), take.execute()]);
  if (rows.length === 0) return false;
  await appendToLog(tx, meta, rows.sort((a, b) => a.seq - b.seq).map(parse));
  await saveMeta(tx, meta);
  return rows.length === PENDING_PAGE;
}

/** What is committed and not yet chained, oldest first. */
export async function readPending(db: Db): Promise<Recorded[]> {
  return (await db.selectFrom("audit_pending").select("doc").orderBy("seq").execute()).map(parse);
}

export async function oldestPending(db: Db): Promise<number | undefined> {
  return (await db.selectFrom("audit_pending").select("seq").orderBy("seq").limit(1).executeTakeFirst())?.seq;
}

function parse({ doc }: { doc: string }): Recorded {
  return JSON.parse(doc) as Recorded;
}
