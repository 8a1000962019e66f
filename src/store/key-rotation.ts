import { sql } from "kysely";
import { sha256 } from "../base/json.js";
import type { Log } from "../base/log.js";
import type { Tables } from "./schema.js";
import { putSealedValue } from "./sealed-values.js";
import type { Store } from "./store.js";

const PAGE = 200;
const DIGEST_KEY = "digest-key:";

type Row = { sealed: string } & Record<string, string | number>;
type SealedTable = { [T in keyof Tables]: "sealed" extends keyof Tables[T] ? T : never }[keyof Tables];

/** Every table with an encrypted column, and its primary key. The type sees that none is forgotten. */
const SEALED: { [T in SealedTable]: (keyof Tables[T] & string)[] } = {
  sealed_values: ["id"],
  connections: ["id"],
  calls: ["seq"],
  messages: ["run", "position"],
};

/**
 * Repeats and approvals are recognized by digests, which cannot be re-encrypted. So the store keeps the digest key of
 * every `secret_key` that it has seen, encrypted, and they outlast the keys that they came from.
 */
export async function loadDigestKeys(store: Store, log: Log): Promise<void> {
  const { db, vault } = store;
  if (vault.keyCount === 0) return;
  const rows = await db.selectFrom("sealed_values").select("sealed").where("id", "like", `${DIGEST_KEY}%`).execute();
  const stored = rows.flatMap(({ sealed }) => vault.open(sealed) ?? []);
  for (const key of vault.mergeDigestKeys(stored).filter((each) => !stored.includes(each)))
    await store.write((tx) => putSealedValue(tx, DIGEST_KEY + sha256(key), key));
  vault.hasLostKey = stored.length < rows.length;
  if (vault.hasLostKey)
    log.warn({}, "the store has data encrypted under another secret_key; to read it, set secret_key: [new, old]");
}

/** Encrypts under the first `secret_key` all that is under a later one, so that the later ones can be removed. */
export async function reencrypt(store: Store, log: Log): Promise<void> {
  if (store.vault.keyCount < 2) return;
  let records = 0;
  for (const [table, key] of Object.entries(SEALED)) records += await reencryptTable(store, table, key);
  if (records > 0) await store.write(async (tx) => tx.audit("secret_key.rotated", { records }));
  log.info({ records }, "the store is encrypted under the first secret_key");
}

async function reencryptTable(store: Store, table: string, columns: readonly string[]): Promise<number> {
  const [from, key] = [sql.table(table), sql.join(columns.map((name) => sql.ref(name)))];
  const keyOf = (row: Row) => sql.join(columns.map((name) => row[name]));
  let count = 0;
  for (let rest = sql`true`; ;) {
    const page = sql<Row>`select ${key}, sealed from ${from} where sealed is not null and ${rest} order by ${key} limit ${PAGE}`;
    const { rows } = await page.execute(store.db);
    const last = rows.at(-1);
    if (!last) return count;
    rest = sql`(${key}) > (${keyOf(last)})`;
    const writes = rows.flatMap((row) => {
      const sealed = store.vault.reseal(row.sealed);
      if (sealed === undefined) return [];
      // If the row has changed since it was read, its writer has encrypted it anew.
      const update = sql`update ${from} set sealed = ${sealed} where (${key}) = (${keyOf(row)}) and sealed = ${row.sealed}`;
      return store.write(({ db }) => update.execute(db));
    });
    count += (await Promise.all(writes)).length;
  }
}
