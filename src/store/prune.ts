import { parseCall } from "./call-format.js";
import { removeFromIndex } from "./search/upkeep.js";
import type { Store } from "./store.js";
import { type Tx, unlocked } from "./transaction.js";

const ROWS_PER_STEP = 200;

/** Removes the calls before `beforeMs` that nothing depends on, with their related rows. Returns their count. */
export async function pruneRecords(store: Store, beforeMs: number): Promise<number> {
  const beforeSeq = beforeMs * 1000;
  let removed = 0;
  for (let after: number | undefined = 0; after !== undefined;) {
    const from: number = after;
    const step = await store.write((tx) => pruneCalls(tx, from, beforeSeq));
    removed += step.removed;
    after = step.last;
  }
  await store.write(async (tx) => {
    const { db } = tx;
    await db
      .deleteFrom("incidents")
      .where("seq", "<", beforeSeq)
      .where("status", "=", "resolved")
      .where("about", "not like", "drift:%")
      .execute();
    const runs = await db
      .deleteFrom("runs")
      .where("seq", "<", beforeSeq)
      .where("state", "=", "finished")
      .where((is) => is.not(is.exists(is.selectFrom("calls").select("seq").whereRef("calls.run", "=", "runs.id"))))
      .where("id", "not in", db.selectFrom("incidents").select("about").where("status", "=", "open"))
      .returning("seq")
      .execute();
    await removeFromIndex(tx, "runs", runs);
    await db.deleteFrom("figures").where("count", "=", 0).execute();
    await db
      .deleteFrom("messages")
      .where((is) => is.not(is.exists(is.selectFrom("runs").select("seq").whereRef("runs.id", "=", "messages.run"))))
      .execute();
  });
  return removed;
}

async function pruneCalls(
  tx: Tx,
  afterSeq: number,
  beforeSeq: number,
): Promise<{ removed: number; last: number | undefined }> {
  const { db } = tx;
  const rows = await db
    .selectFrom("calls")
    .leftJoin("runs", "runs.id", "calls.run")
    .select(["calls.seq", "calls.doc", "calls.due_at", "runs.state"])
    .where("calls.seq", ">", afterSeq)
    .where("calls.seq", "<", beforeSeq)
    .orderBy("calls.seq")
    .limit(ROWS_PER_STEP)
    .execute();
  const troubled = await unlocked(db).selectFrom("incidents").select("about").where("status", "=", "open").execute();
  const open = new Set(troubled.map(({ about }) => about));
  const calls = rows
    .filter((row) => row.due_at === null && row.state !== "open" && row.state !== "closed")
    .map((row) => parseCall(row.doc))
    .filter((call) => !call.unsettled && (call.repeatUntil ?? 0) < tx.now && (call.answeredAt ?? 0) * 1000 < beforeSeq)
    .filter((call) => !open.has(call.id) && !open.has(call.run));
  const ids = calls.map(({ id }) => id);
  if (ids.length > 0) {
    await removeFromIndex(tx, "calls", await db.deleteFrom("calls").where("id", "in", ids).returning("seq").execute());
    await db.deleteFrom("marks").where("call", "in", ids).execute();
    await db.deleteFrom("lost_answers").where("call", "in", ids).execute();
    await db.deleteFrom("spends").where("call", "in", ids).execute();
  }
  const approvals = calls.flatMap((call) => call.approval ?? []);
  if (approvals.length > 0) await db.deleteFrom("approvals").where("id", "in", approvals).execute();
  return { removed: ids.length, last: rows[ROWS_PER_STEP - 1]?.seq };
}
