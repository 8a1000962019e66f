import type { Db } from "./schema.js";
import { insertAll, statement } from "./statement.js";
import type { Tx } from "./transaction.js";

const holderOf = statement((db, { key }: { key: string }) =>
  db.selectFrom("locks").select("call").where("key", "=", key),
);
const release = statement((db, { call }: { call: string }) => db.deleteFrom("locks").where("call", "=", call));

/** Takes all of the keys or none, so that calls cannot deadlock. Returns the calls that hold any of them. */
export async function takeLocks(tx: Tx, call: string, keys: readonly string[]): Promise<string[]> {
  const holders = new Set<string>();
  for (const key of keys) for (const lock of (await holderOf(tx, { key })).rows) holders.add(lock.call);
  const taken = holders.size === 0 ? keys.map((key) => ({ key, call })) : [];
  await insertAll(tx, "locks", taken);
  return [...holders];
}

/** Gives a call that holds locks more of them. False if another call has one; the rest are still taken. */
export async function addLocks(tx: Tx, call: string, keys: readonly string[]): Promise<boolean> {
  const own = await tx.db.selectFrom("locks").select("key").where("call", "=", call).limit(1).execute();
  // It has finished meanwhile, and nobody would free them.
  if (own.length === 0) return true;
  let all = true;
  for (const key of keys) if ((await takeLocks(tx, call, [key])).some((holder) => holder !== call)) all = false;
  return all;
}

export async function lockHolders(db: Db): Promise<string[]> {
  return (await db.selectFrom("locks").select("call").distinct().execute()).map(({ call }) => call);
}

export async function releaseLocks(tx: Tx, call: string): Promise<void> {
  await release(tx, { call });
}

/** Whether a write that is still running has one of the keys. */
export async function isLocked(tx: Tx, keys: readonly string[]): Promise<boolean> {
  if (keys.length === 0) return false;
  const holders = tx.db.selectFrom("locks").innerJoin("calls", "calls.id", "locks.call").select("calls.state");
  return (await holders.where("key", "in", keys).execute()).some(({ state }) => state !== "answered");
}
