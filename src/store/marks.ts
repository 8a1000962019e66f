import { insertAll, type Tx } from "./transaction.js";

export function addMarks(tx: Tx, call: string, subjects: readonly string[]): Promise<void> {
  return insertAll(
    tx.db,
    "marks",
    subjects.map((subject) => ({ subject, call })),
  );
}

export async function removeMarks(tx: Tx, call: string): Promise<void> {
  await tx.db.deleteFrom("marks").where("call", "=", call).execute();
}

export async function markedCalls(tx: Tx, subjects: readonly string[]): Promise<string[]> {
  if (subjects.length === 0) return [];
  const rows = await tx.db.selectFrom("marks").select("call").where("subject", "in", subjects).execute();
  return [...new Set(rows.map((row) => row.call))].sort();
}
