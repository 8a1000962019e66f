import { sha256 } from "../base/json.js";
import type { Log } from "../base/log.js";
import { putSealedValue } from "./sealed-values.js";
import type { Store } from "./store.js";

const PAGE = 200;
const DIGEST_KEY = "digest-key:";
const SEALED_TABLES = ["sealed_values", "connections", "calls"] as const;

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
  for (const table of SEALED_TABLES) records += await reencryptTable(store, table);
  if (records > 0) await store.write(async (tx) => tx.audit("secret_key.rotated", { records }));
  log.info({ records }, "the store is encrypted under the first secret_key");
}

async function reencryptTable(store: Store, table: (typeof SEALED_TABLES)[number]): Promise<number> {
  let count = 0;
  for (let after = ""; ;) {
    const page = store.db.selectFrom(table).select(["id", "sealed"]).where("sealed", "is not", null);
    const rows = await page.where("id", ">", after).orderBy("id").limit(PAGE).execute();
    const last = rows.at(-1);
    if (!last) return count;
    after = last.id;
    const writes = rows.flatMap(({ id, sealed: old }) => {
      const sealed = old === null ? undefined : store.vault.reseal(old);
      if (sealed === undefined) return [];
      // If the row has changed since it was read, its writer has encrypted it anew.
      return store.write(({ db }) =>
        db.updateTable(table).set({ sealed }).where("id", "=", id).where("sealed", "=", old).execute(),
      );
    });
    count += (await Promise.all(writes)).length;
  }
}
