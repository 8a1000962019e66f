import type { RulebookSources } from "../config/rulebook.js";
import type { Db } from "./schema.js";
import type { Tx } from "./transaction.js";

export async function keepRulebook(tx: Tx, hash: string, sources: RulebookSources): Promise<void> {
  const insert = tx.db.insertInto("rulebooks").values({ hash, sources: JSON.stringify(sources) });
  await insert.onConflict((conflict) => conflict.doNothing()).execute();
}

export async function findRulebook(db: Db, hash: string): Promise<RulebookSources | undefined> {
  const row = await db.selectFrom("rulebooks").select("sources").where("hash", "=", hash).executeTakeFirst();
  return row && (JSON.parse(row.sources) as RulebookSources);
}
