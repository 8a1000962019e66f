import type { Db } from "./schema.js";

export async function addUserTables(db: Db): Promise<void> {
  const sealedTable = (name: string) =>
    db.schema
      .createTable(name)
      .addColumn("id", "text", (column) => column.primaryKey())
      .addColumn("sealed", "text", (column) => column.notNull());
  await sealedTable("sealed_values").execute();
  await sealedTable("connections")
    .addColumn("version", "text", (column) => column.notNull())
    .addColumn("leased_until", "bigint", (column) => column.notNull())
    .execute();
}
