import type { Db } from "../schema.js";
import { insertAll } from "../statement.js";
import type { Tx } from "../transaction.js";
import { INDEX_LOCK, writeEntries } from "./index-writer.js";
import type { IndexedTable } from "./tables.js";

const PAGE = 512;

/** Takes records that this transaction has deleted out of the index and the figures. */
export async function removeFromIndex(tx: Tx, table: IndexedTable, rows: readonly { seq: number }[]): Promise<void> {
  await tx.lock(INDEX_LOCK);
  for (let from = 0; from < rows.length; from += PAGE)
    await writeEntries(tx, table, new Map(rows.slice(from, from + PAGE).map(({ seq }) => [seq, undefined])));
}

/** Copying calls and runs has queued them all. Their index came with them, so only what the source had left is to do. */
export async function copySearchQueue(source: Db, target: Tx): Promise<void> {
  await target.db.deleteFrom("search_queue").execute();
  for (let after: number | undefined = 0; after !== undefined;) {
    const page = source.selectFrom("search_queue").selectAll().orderBy("id").limit(PAGE);
    const rows: { id: number; source: string; seq: number }[] = await page.where("id", ">", after).execute();
    await insertAll(
      target,
      "search_queue",
      rows.map((row) => ({ source: row.source, seq: row.seq })),
    );
    after = rows[PAGE - 1]?.id;
  }
}
