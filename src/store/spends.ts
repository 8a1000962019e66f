import type { Db } from "./schema.js";
import { deferred, insertAll, prepared, statement } from "./statement.js";
import type { Tx } from "./transaction.js";

export type Budget = {
  key: string;
  windowMs: number | undefined;
  /** The most that may have been spent if this call is still to fit. */
  ceiling: number;
};

type Window = { key: string; after: number };

const summing = (db: Db, { key, after }: Window) =>
  db
    .selectFrom("spends")
    .select(db.fn.sum<number | null>("amount").as("total"))
    .where("key", "=", key)
    .where("at", ">", after);
const total = statement(summing);
const totalOver = prepared((db, values: Window & { ceiling: number }) =>
  summing(db, values).having(db.fn.sum<number>("amount"), ">", values.ceiling),
);
const remove = deferred((db, { call }: { call: string }) => db.deleteFrom("spends").where("call", "=", call));

/**
 * What has been spent of each budget. One that has room for this call still has it when the transaction commits.
 * An optimistic transaction locks and checks as it commits, so calls that share a budget never wait out a round trip.
 */
export async function spent(tx: Tx, budgets: readonly Budget[]): Promise<number[]> {
  const windows = budgets.map(({ key, windowMs, ceiling }) => {
    return { key, ceiling, after: windowMs === undefined ? 0 : tx.now - windowMs };
  });
  const names = budgets.map(({ key }) => `limit:${key}`);
  if (!tx.optimistic) await tx.lock(names);
  const totals = (await Promise.all(windows.map((each) => total(tx, each)))).map(({ rows }) => rows[0]?.total ?? 0);
  if (!tx.optimistic) return totals;
  await tx.lock(names);
  for (const [index, window] of windows.entries()) {
    if ((totals[index] ?? 0) <= window.ceiling) await tx.expect(totalOver(tx, window), "none");
  }
  return totals;
}

export function spend(tx: Tx, call: string, shares: readonly { key: string; amount: number }[]): Promise<void> {
  return insertAll(
    tx,
    "spends",
    shares.map(({ key, amount }) => ({ key, call, amount, at: tx.now })),
  );
}

export function refund(tx: Tx, call: string): Promise<void> {
  return remove(tx, { call });
}
