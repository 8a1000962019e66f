import type { Db } from "./schema.js";
import { byKeys, deferred, insertAll } from "./statement.js";
import { type Tx, unlocked } from "./transaction.js";

// Two transactions may both find a key free. Its primary key lets one insert it, and the other's job runs again.

const locksOn = byKeys((db, keys) => unlocked(db).selectFrom("locks").select("call").where("key", "in", keys));
const release = deferred((db, { call }: { call: string }) => db.deleteFrom("locks").where("call", "=", call));

/** The calls that hold any of the keys. */
export async function holdersOf(tx: Tx, keys: readonly string[]): Promise<string[]> {
  return [...new Set((await locksOn(tx, keys)).map(({ call }) => call))];
}

/** For keys that this transaction has found free. */
export async function insertLocks(tx: Tx, call: string, keys: readonly string[]): Promise<void> {
  const taken = [...new Set(keys)].sort().map((key) => ({ key, call }));
  await insertAll(tx, "locks", taken);
}

/** Takes all of the keys or none, so that calls cannot deadlock. Returns the calls that hold any of them. */
export async function takeLocks(tx: Tx, call: string, keys: readonly string[]): Promise<string[]> {
  const holders = await holdersOf(tx, keys);
  if (holders.length === 0) await insertLocks(tx, call, keys);
  return holders;
}

/** Gives a call that holds locks more of them. False if another call has one; the rest are still taken. */
export async function addLocks(tx: Tx, call: string, keys: readonly string[]): Promise<boolean> {
  // A call's locks are released only by whoever has its row.
  await tx.db.selectFrom("calls").select("id").where("id", "=", call).execute();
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

export function releaseLocks(tx: Tx, call: string): Promise<void> {
  return release(tx, { call });
}

/** Whether a write that is still running has one of the keys. */
export async function isLocked(tx: Tx, keys: readonly string[]): Promise<boolean> {
  if (keys.length === 0) return false;
  const holders = tx.db.selectFrom("locks").innerJoin("calls", "calls.id", "locks.call").select("calls.state");
  return (await holders.where("key", "in", keys).execute()).some(({ state }) => state !== "answered");
}
