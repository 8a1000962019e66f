import { insertAll, statement } from "./statement.js";
import type { Tx } from "./transaction.js";

const total = statement((db, { key, after }: { key: string; after: number }) =>
  db
    .selectFrom("spends")
    .select(db.fn.sum<number | null>("amount").as("total"))
    .where("key", "=", key)
    .where("at", ">", after),
);

/** What has been spent against one limit, in all or within the last `windowMs`. */
export async function spent(tx: Tx, key: string, windowMs: number | undefined): Promise<number> {
  const { rows } = await total(tx, { key, after: windowMs === undefined ? 0 : tx.now - windowMs });
  return rows[0]?.total ?? 0;
}

export function spend(tx: Tx, call: string, shares: readonly { key: string; amount: number }[]): Promise<void> {
  return insertAll(
    tx,
    "spends",
    shares.map(({ key, amount }) => ({ key, call, amount, at: tx.now })),
  );
}

export async function refund(tx: Tx, call: string): Promise<void> {
  await tx.db.deleteFrom("spends").where("call", "=", call).execute();
}
