import type { Reader } from "./calls.js";
import type { Tx } from "./transaction.js";

/** Undefined if there is none, or it was encrypted under another key. */
export async function findSealedValue({ db, vault }: Reader, id: string): Promise<string | undefined> {
  const row = await db.selectFrom("sealed_values").select("sealed").where("id", "=", id).executeTakeFirst();
  return row && vault.open(row.sealed);
}

export async function putSealedValue({ db, vault }: Tx, id: string, text: string): Promise<void> {
  const sealed = vault.seal(text);
  await db
    .insertInto("sealed_values")
    .values({ id, sealed })
    .onConflict((conflict) => conflict.column("id").doUpdateSet({ sealed }))
    .execute();
}

export async function deleteSealedValue({ db }: Tx, id: string): Promise<void> {
  await db.deleteFrom("sealed_values").where("id", "=", id).execute();
}
