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
const othersOver = prepared((db, values: Window & { call: string; ceiling: number }) =>
  summing(db, values).where("call", "!=", values.call).having(db.fn.sum<number>("amount"), ">", values.ceiling),
);
const remove = deferred((db, { call }: { call: string }) => db.deleteFrom("spends").where("call", "=", call));

/**
 * What has been spent of each budget. One that has room for this call still has it when the transaction commits.
 * It is locked and checked only then, so calls that share a budget never wait out a round trip.
 */
export function spent(tx: Tx, call: string, budgets: readonly Budget[]): Promise<number[]> {
  return Promise.all(
    budgets.map(async ({ key, windowMs, ceiling }) => {
      const after = windowMs === undefined ? 0 : tx.now - windowMs;
      const used = (await total(tx, { key, after })).rows[0]?.total ?? 0;
      if (used <= ceiling) tx.commitUnless(`limit:${key}`, () => othersOver(tx, { key, after, call, ceiling }));
      return used;
    }),
  );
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
