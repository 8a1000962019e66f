import { sql } from "kysely";
import type { Call } from "../model/call.js";
import { findCall, parseRow, STORED } from "./calls.js";
import { byKeys, deferred, FEW_KEYS, insertAll, prepared, statement } from "./statement.js";
import { type Tx, unlocked } from "./transaction.js";

/** PostgreSQL gives a row a new one with each change. */
const VERSION = sql<string>`calls.xmin::text`;

const remove = deferred((db, { call }: { call: string }) => db.deleteFrom("marks").where("call", "=", call));
const removeOne = deferred((db, { call, subject }: { call: string; subject: string }) =>
  db.deleteFrom("marks").where("call", "=", call).where("subject", "=", subject),
);
const marksOn = byKeys((db, subjects) =>
  unlocked(db).selectFrom("marks").select("call").where("subject", "in", subjects),
);
const callsOn = statement((db, { subject }: { subject: string }) =>
  db
    .selectFrom("marks")
    .innerJoin("calls", "calls.id", "marks.call")
    .select([...STORED, "id", VERSION.as("version")])
    .where("subject", "=", subject),
);
const lockVersion = prepared((db, { id, version }: { id: string; version: string }) =>
  db.selectFrom("calls").select("id").where("id", "=", id).where(VERSION, "=", version),
);

export function addMarks(tx: Tx, call: string, subjects: readonly string[]): Promise<void> {
  return insertAll(
    tx,
    "marks",
    subjects.map((subject) => ({ subject, call })),
  );
}

/** The ids of the calls marked with any of the subjects, newest first. Nothing is locked. */
export async function markedIds(tx: Tx, subjects: readonly string[]): Promise<string[]> {
  return [...new Set((await marksOn(tx, subjects)).map(({ call }) => call))].sort().toReversed();
}

export async function removeMarksOn(tx: Tx, call: string, subjects: readonly string[]): Promise<void> {
  for (const subject of subjects) await removeOne(tx, { call, subject });
}

export function removeMarks(tx: Tx, call: string): Promise<void> {
  return remove(tx, { call });
}

/**
 * The calls marked with any of the subjects, oldest first and locked. Different records can share a subject, so one that
 * `willChange` rules out may be left out, and is then not locked.
 */
export async function* markedCalls(
  tx: Tx,
  subjects: readonly string[],
  willChange: (call: Call) => boolean,
): AsyncGenerator<Call> {
  // The join gives a whole call for each of its marks, and a SQL write has a mark for each row.
  if (tx.optimistic && subjects.length <= FEW_KEYS) {
    const found = await Promise.all(subjects.map((subject) => callsOn(tx, { subject })));
    const byId = new Map(found.flatMap(({ rows }) => rows.map((row) => [row.id, row])));
    for (const row of [...byId.values()].sort((a, b) => (a.id < b.id ? -1 : 1))) {
      const call = parseRow(row, tx.vault);
      if (willChange(call) && (await tx.expect(lockVersion(tx, row), "some"))) yield call;
    }
    return;
  }
  for (const id of (await markedIds(tx, subjects)).toReversed()) {
    const call = await findCall(tx, id);
    if (call) yield call;
  }
}
