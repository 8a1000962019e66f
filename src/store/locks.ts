import { insertAll, type Tx } from "./transaction.js";

/** Takes all of the keys or none, so that two calls never wait for each other. Returns the calls that are in the way. */
export async function takeLocks(tx: Tx, call: string, keys: readonly string[]): Promise<string[]> {
  if (keys.length === 0) return [];
  const held = await tx.db.selectFrom("locks").select("call").where("key", "in", keys).execute();
  if (held.length === 0)
    await insertAll(
      tx.db,
      "locks",
      keys.map((key) => ({ key, call })),
    );
  return [...new Set(held.map((lock) => lock.call))];
}

export async function releaseLocks(tx: Tx, call: string): Promise<void> {
  await tx.db.deleteFrom("locks").where("call", "=", call).execute();
}

/** Whether a write that is still running has one of the keys. */
export async function isLocked(tx: Tx, keys: readonly string[]): Promise<boolean> {
  if (keys.length === 0) return false;
  const holders = tx.db.selectFrom("locks").innerJoin("calls", "calls.id", "locks.call").select("calls.state");
  return (await holders.where("key", "in", keys).execute()).some(({ state }) => state !== "answered");
}
