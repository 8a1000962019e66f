import { sql } from "kysely";
import { type Call, mayLandLate } from "../model/call.js";
import { maskCallSecrets } from "../redaction/secrets.js";
import { parseCall, serializeCall } from "./call-format.js";
import { runLock } from "./runs.js";
import type { Db, Dialect, Tables } from "./schema.js";
import { insertAll, prepared, type Queryable, statement, unplanned } from "./statement.js";
import { Tx, unlocked } from "./transaction.js";
import type { Vault } from "./vault.js";

export type Reader = Queryable & { vault: Vault };

export type Fingerprints = [string, string, ...string[]];

type Row = Tables["calls"];

const PAGE = 200;
export const STORED = ["doc", "sealed", "owner", "due_at"] as const;

type Changing = "run" | "effect" | "state" | "outcome" | "fingerprint" | "owner" | "due_at" | "doc" | "sealed";

function changing(call: Call, vault: Vault): Pick<Row, Changing> {
  // A call that can have no repeat is removed from the index, so that it never hides an earlier one that can.
  const repeatable =
    (call.state !== "answered" && call.state !== "deferred") ||
    call.resultPending ||
    call.unsettled ||
    call.repeatUntil !== undefined ||
    (mayLandLate(call) && call.callerKey === undefined);
  return {
    run: call.run,
    effect: call.effect,
    fingerprint: (repeatable && call.fingerprint) || null,
    state: call.state,
    outcome: call.outcome,
    owner: call.owner,
    due_at: call.dueAt,
    doc: serializeCall(maskCallSecrets(call)),
    sealed: call.secrets ? vault.seal(serializeCall(call)) : null,
  };
}

export function parseRow(row: Pick<Row, (typeof STORED)[number]>, vault: Vault): Call {
  const text = row.sealed === null ? row.doc : vault.open(row.sealed);
  // The columns have the last word on a lease: renewing one changes nothing else.
  return Object.assign(
    parseCall(text ?? row.doc),
    { owner: row.owner, dueAt: row.due_at },
    text === undefined && { undecryptable: true },
  );
}

export function insertCalls(tx: Tx, calls: readonly Call[]): Promise<void> {
  const rows = calls.map((call) => ({
    seq: tx.nextSeq(),
    id: call.id,
    agent: call.agent.id,
    tool: call.tool,
    caller_key: call.callerKey ?? null,
    ...changing(call, tx.vault),
  }));
  return insertAll(tx, "calls", rows);
}

type Update = Pick<Row, Changing> & { id: string; owned_by?: string | undefined };

const updating = (db: Db, { id, run, effect, fingerprint, state, outcome, owner, due_at, doc, sealed }: Update) =>
  db
    .updateTable("calls")
    .set({ run, effect, fingerprint, state, outcome, owner, due_at, doc, sealed })
    .where("id", "=", id);
const update = prepared(updating);
const updateOwned = prepared((db, row: Update) => updating(db, row).where("owner", "=", row.owned_by ?? ""));

/** With `owner`, only if the call is still that owner's: false means that its lease was lost to another. */
export function saveCall(tx: Tx, call: Call, owner?: string): Promise<boolean> {
  const row = Object.assign(changing(call, tx.vault), { id: call.id, owned_by: owner });
  return tx.expect((owner === undefined ? update : updateOwned)(tx, row), "some");
}

/** To find the latest few, PostgreSQL would often read the whole table backwards, and not the index of the filter. */
const bySeq = (dialect: Dialect) => (dialect === "postgres" ? sql`seq + 0` : sql`seq`);

const latestBy = (column: "id" | "caller_key") =>
  statement((db, { value }: { value: string }, dialect) =>
    db
      .selectFrom("calls")
      .select(["seq", ...STORED])
      .where(column, "=", value)
      .orderBy(bySeq(dialect), "desc")
      .limit(unplanned(1)),
  );
const LATEST_BY = { id: latestBy("id"), caller_key: latestBy("caller_key") };

/** Reads in a transaction without locking the rows, for what it will not change. */
export function peeking({ db, kind, vault }: Tx): Reader {
  return { db: unlocked(db), kind, vault };
}

export function findCall(reader: Reader, id: string): Promise<Call | undefined> {
  return latestCall(reader, "id", id);
}

export async function latestCall(
  reader: Reader,
  column: keyof typeof LATEST_BY,
  value: string,
): Promise<Call | undefined> {
  const [row] = (await LATEST_BY[column](reader, { value })).rows;
  return row && parseLatest(reader, row);
}

const latestOf = (db: Db, dialect: Dialect, fingerprints: readonly string[]) =>
  db
    .selectFrom("calls")
    .select(["seq", ...STORED])
    .where("fingerprint", "in", fingerprints)
    .orderBy(bySeq(dialect), "desc")
    .limit(unplanned(1));
const latestByFingerprint = statement((db, { a, b, c }: { a: string; b: string; c: string }, dialect) =>
  latestOf(db, dialect, [a, b, c]),
);

export async function latestWithFingerprint(reader: Reader, all: Fingerprints): Promise<Call | undefined> {
  const [a, b, c = b] = all;
  // There are more than three only once `secret_key` has been rotated.
  const [row] =
    all.length > 3
      ? await latestOf(reader.db, reader.kind, all).execute()
      : (await latestByFingerprint(reader, { a, b, c })).rows;
  return row && parseLatest(reader, row);
}

/** Takes a call out of the search for repeats. */
export async function forgetFingerprint(tx: Tx, id: string): Promise<void> {
  await tx.db.updateTable("calls").set({ fingerprint: null }).where("id", "=", id).execute();
}

/** A call that the transaction goes on to insert must be the latest in its turn. */
function parseLatest(reader: Reader, row: Pick<Row, "seq" | (typeof STORED)[number]>): Call {
  if (reader instanceof Tx) reader.follow(row.seq);
  return parseRow(row, reader.vault);
}

/** A run's calls in order, a page at a time, so that a long run is never in memory whole. */
export async function* callsOfRun(
  { db, vault }: Reader,
  run: string,
  only?: "writes",
  sinceMs = 0,
): AsyncGenerator<Call> {
  const all = db
    .selectFrom("calls")
    .select(["seq", ...STORED])
    .where("run", "=", run);
  const query = only === "writes" ? all.where("effect", "!=", "read") : all;
  for (let after = sinceMs * 1000; ;) {
    const rows = await query.where("seq", ">", after).orderBy("seq").limit(PAGE).execute();
    for (const row of rows) yield parseRow(row, vault);
    after = rows[PAGE - 1]?.seq ?? 0;
    if (after === 0) return;
  }
}

export async function countCalls(db: Db, run: string): Promise<number> {
  const query = db.selectFrom("calls").select(db.fn.countAll<number>().as("count"));
  return (await query.where("run", "=", run).executeTakeFirstOrThrow()).count;
}

/** A run's calls that have no final answer yet. Until the transaction ends, no other is claimed or held in the run. */
export async function openCalls(tx: Tx, run: string): Promise<Call[]> {
  await tx.lock(runLock(run));
  // Each has a lease or an expiry, and that index is far shorter than the run's.
  const pending = tx.db.selectFrom("calls").select(STORED).where("due_at", "is not", null);
  const rows = await pending
    .where("state", "!=", "answered")
    .where(sql`run || ''`, "=", run)
    .execute();
  return rows.map((row) => parseRow(row, tx.vault));
}

type Due = { nowMs: number; limit: number };

const dueWhere = (db: Db, answered: "=" | "!=", { nowMs, limit }: Due) =>
  db
    .selectFrom("calls")
    .select(STORED)
    .where("due_at", "<=", nowMs)
    .where("state", answered, "answered")
    .orderBy("due_at")
    .limit(unplanned(limit));
const dueQueries = (answered: "=" | "!=") => ({
  all: statement((db, due: Due) => dueWhere(db, answered, due)),
  free: statement((db, due: Due) => dueWhere(db, answered, due).forUpdate().skipLocked()),
});
const DUE = { open: dueQueries("!="), answered: dueQueries("=") };

/** In a transaction, without those that another is changing. */
export async function dueCalls(reader: Reader, kind: keyof typeof DUE, nowMs: number, limit: number): Promise<Call[]> {
  const which = reader instanceof Tx && reader.kind === "postgres" ? "free" : "all";
  return (await DUE[kind][which](reader, { nowMs, limit })).rows.map((row) => parseRow(row, reader.vault));
}

/** Returns the calls that it renewed. With `skipLocked` it waits for no other transaction, and so holds none up. */
export async function renewLeases(
  tx: Tx,
  leases: readonly { id: string; owner: string }[],
  until: number,
  skipLocked = false,
): Promise<Set<string>> {
  const updates = [];
  for (let from = 0; from < leases.length; from += PAGE) {
    const some = leases.slice(from, from + PAGE);
    const [ids, owners] = [some.map(({ id }) => id), some.map(({ owner }) => owner)];
    const owned = tx.db.selectFrom("calls").select("id").where("id", "in", ids).where("owner", "in", owners);
    const which = skipLocked && tx.kind === "postgres" ? owned.forUpdate().skipLocked() : owned;
    updates.push(tx.db.updateTable("calls").set({ due_at: until }).where("id", "in", which).returning("id").execute());
  }
  return new Set((await Promise.all(updates)).flat().map(({ id }) => id));
}
