import { allowConcurrentWrites } from "./format-2-log.js";
import { addUserTables } from "./format-2-users.js";
import { createMessagesTable } from "./messages.js";
import type { Dialect, Db } from "./schema.js";
import { createSearchTables } from "./search/tables.js";

/** The migration from format 1. */
export async function toFormat2(db: Db, dialect: Dialect): Promise<void> {
  await allowConcurrentWrites(db, dialect);
  await addUserTables(db);
  await db.schema
    .createTable("lost_answers")
    .addColumn("key", "text", (column) => column.notNull())
    .addColumn("call", "text", (column) => column.notNull())
    .addPrimaryKeyConstraint("lost_answers_key", ["key", "call"])
    .execute();
  await db.schema.createIndex("lost_answers_by_call").on("lost_answers").column("call").execute();
  await db.schema
    .createTable("heartbeat")
    .addColumn("id", "integer", (column) => column.primaryKey())
    .addColumn("at", "bigint", (column) => column.notNull())
    .execute();
  await createMessagesTable(db);
  await createSearchTables(db, dialect);
}
