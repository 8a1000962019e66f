import { insertAll, type Tx } from "./transaction.js";

/** What has been spent against one limit, in all or within the last `windowMs`. */
export async function spent(tx: Tx, key: string, windowMs: number | undefined): Promise<number> {
  const { total } = await tx.db
    .selectFrom("spends")
    .select(tx.db.fn.sum<number | null>("amount").as("total"))
    .where("key", "=", key)
    .where("at", ">", windowMs === undefined ? 0 : tx.now - windowMs)
    .executeTakeFirstOrThrow();
  return total ?? 0;
}

export function spend(tx: Tx, call: string, shares: readonly { key: string; amount: number }[]): Promise<void> {
  return insertAll(
    tx.db,
    "spends",
    shares.map(({ key, amount }) => ({ key, call, amount, at: tx.now })),
  );
}

export async function refund(tx: Tx, call: string): Promise<void> {
  await tx.db.deleteFrom("spends").where("call", "=", call).execute();
}
