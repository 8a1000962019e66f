import type { Call } from "../model/call.js";
import type { Run } from "../model/run.js";
import { getRun } from "./queries.js";
import type { Tables } from "./schema.js";
import { type Queryable, statement, unplanned } from "./statement.js";
import { type Tx, unlocked } from "./transaction.js";

export const RUN_OUTCOMES = ["open", "passed", "failed"] as const;

export function runOutcome({ verdict }: Run): (typeof RUN_OUTCOMES)[number] {
  return verdict ? (verdict.passed ? "passed" : "failed") : "open";
}

function changing(run: Run): Omit<Tables["runs"], "seq" | "id" | "agent"> {
  const open = run.state === "open";
  return {
    implicit_for: open && run.openedBy === null ? run.agent.id : null,
    token_hash: open ? run.tokenHash : null,
    state: run.state,
    outcome: runOutcome(run),
    due_at: run.dueAt,
    doc: JSON.stringify(run),
  };
}

export async function insertRun(tx: Tx, run: Run): Promise<void> {
  await tx.db
    .insertInto("runs")
    .values({ seq: tx.nextSeq(), id: run.id, agent: run.agent.id, ...changing(run) })
    .execute();
}

/** Whoever relies on a run being open shares this lock, and whoever closes the run takes it alone. */
export function runLock(id: string): string {
  return `run:${id}`;
}

export async function saveRun(tx: Tx, run: Run): Promise<void> {
  if (run.state !== "open") await tx.lock(runLock(run.id));
  await tx.db.updateTable("runs").set(changing(run)).where("id", "=", run.id).execute();
}

const openBy = (column: "implicit_for" | "token_hash") =>
  statement((db, { value }: { value: string }) => db.selectFrom("runs").select("doc").where(column, "=", value));
const OPEN_BY = { implicit_for: openBy("implicit_for"), token_hash: openBy("token_hash") };
const stateOf = statement((db, { id }: { id: string }) =>
  unlocked(db).selectFrom("runs").select("state").where("id", "=", id),
);

export async function findOpenRun(
  on: Queryable,
  column: keyof typeof OPEN_BY,
  value: string,
): Promise<Run | undefined> {
  const [row] = (await OPEN_BY[column](on, { value })).rows;
  return row && (JSON.parse(row.doc) as Run);
}

/** If it is, it stays open until the transaction ends. */
export async function isOpen(tx: Tx, id: string): Promise<boolean> {
  await tx.lock(runLock(id), "shared");
  return (await stateOf(tx, { id })).rows[0]?.state === "open";
}

const due = statement((db, { nowMs, limit }: { nowMs: number; limit: number }) =>
  db.selectFrom("runs").select("doc").where("due_at", "<=", nowMs).orderBy("due_at").limit(unplanned(limit)),
);

export async function dueRuns(on: Queryable, nowMs: number, limit: number): Promise<Run[]> {
  return (await due(on, { nowMs, limit })).rows.map((row) => JSON.parse(row.doc) as Run);
}

/** The open run in which a call of this one can wait: itself, or the implicit run that it has expired into. */
export async function openRunFor(tx: Tx, id: string): Promise<string | undefined> {
  if (await isOpen(tx, id)) return id;
  const next = (await getRun(unlocked(tx.db), id))?.next;
  return next && openRunFor(tx, next);
}

/** An undo outlives its run, so it waits where it is. So does any call of a run that waits for its holds. */
export async function runToWaitIn(tx: Tx, { run, undoOf }: Call): Promise<string | undefined> {
  if (undoOf !== undefined) return run;
  return (await openRunFor(tx, run)) ?? ((await getRun(unlocked(tx.db), run))?.waiting && run);
}
