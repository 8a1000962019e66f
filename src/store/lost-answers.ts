import { byKeys, deferred, FEW_KEYS, prepared, statement } from "./statement.js";
import type { Tx } from "./transaction.js";

const add = deferred((db, { key, call }: { key: string; call: string }) =>
  db
    .insertInto("lost_answers")
    .values({ key, call })
    .onConflict((conflict) => conflict.doNothing()),
);
const take = byKeys((db, keys) => db.deleteFrom("lost_answers").where("key", "in", keys).returning("call"));
/** SQLite would plan a LIKE anew for each pattern, and read the whole table. In PostgreSQL a range depends on the locale. */
const takeOthers = statement((db, { pattern, key, end }: { pattern: string; key: string; end: string }, dialect) => {
  const others = db.deleteFrom("lost_answers").where("key", "!=", key).returning("call");
  return dialect === "postgres"
    ? others.where("key", "like", pattern)
    : others.where("key", ">", pattern).where("key", "<", end);
});
const anyUnder = prepared((db, { key }: { key: string }) =>
  db.selectFrom("lost_answers").select("call").where("key", "=", key),
);
const anyOthers = prepared((db, { pattern, key }: { pattern: string; key: string }) =>
  db.selectFrom("lost_answers").select("call").where("key", "like", pattern).where("key", "!=", key),
);
const remove = deferred((db, { call }: { call: string }) => db.deleteFrom("lost_answers").where("call", "=", call));

export async function addLostAnswer(tx: Tx, call: string, keys: readonly string[]): Promise<void> {
  for (const key of keys) await add(tx, { key, call });
}

/** The calls under these keys, and under any key with the prefix but `others.key`, oldest first. Each is handed out once. */
export async function takeLostAnswers(
  tx: Tx,
  keys: readonly string[],
  others: { prefix: string; key: string },
): Promise<string[]> {
  const range = { pattern: `${others.prefix}%`, key: others.key };
  if (tx.optimistic && keys.length <= FEW_KEYS) {
    for (const query of [anyOthers(tx, range), ...keys.map((key) => anyUnder(tx, { key }))])
      await tx.expect(query, "none");
    return [];
  }
  const { rows } = await takeOthers(tx, { ...range, end: `${others.prefix}~` });
  const calls = new Set(rows.map(({ call }) => call));
  for (const { call } of await take(tx, keys)) calls.add(call);
  for (const call of calls) await removeLostAnswer(tx, call);
  return [...calls].sort();
}

export async function removeLostAnswer(tx: Tx, call: string): Promise<void> {
  await remove(tx, { call });
}
