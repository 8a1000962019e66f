import { insertAll, statement } from "./statement.js";
import type { Tx } from "./transaction.js";

const remove = statement((db, { call }: { call: string }) => db.deleteFrom("marks").where("call", "=", call));
const marksOn = statement((db, { subject }: { subject: string }) =>
  db.selectFrom("marks").select("call").where("subject", "=", subject),
);

export function addMarks(tx: Tx, call: string, subjects: readonly string[]): Promise<void> {
  return insertAll(
    tx,
    "marks",
    subjects.map((subject) => ({ subject, call })),
  );
}

export async function removeMarks(tx: Tx, call: string): Promise<void> {
  await remove(tx, { call });
}

export async function markedCalls(tx: Tx, subjects: readonly string[]): Promise<string[]> {
  const calls = new Set<string>();
  for (const subject of subjects) for (const mark of (await marksOn(tx, { subject })).rows) calls.add(mark.call);
  return [...calls].sort();
}
