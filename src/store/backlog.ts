import type { Store } from "./store.js";

/** What is waiting in the store, whichever process left it there. Each part is read from an index. */
export async function backlogOf(store: Store): Promise<Record<string, number>> {
  const { db } = store;
  const count = db.fn.countAll<number>().as("count");
  const { firstDueAt, ...counts } = await db
    .selectNoFrom([
      db.selectFrom("approvals").select(count).where("status", "=", "pending").as("holds_pending"),
      db.selectFrom("incidents").select(count).where("status", "=", "open").as("incidents_open"),
      db.selectFrom("outbox").select(count).where("due_at", "is not", null).as("notifications_waiting"),
      db.selectFrom("calls").select(db.fn.min("due_at").as("at")).where("due_at", "is not", null).as("firstDueAt"),
    ])
    .executeTakeFirstOrThrow();
  const overdueMs = Math.max(0, store.now() - (firstDueAt ?? Infinity));
  return { ...(counts as Record<string, number>), overdue_seconds: overdueMs / 1000 };
}
