import type { KeyObject } from "node:crypto";
import type { Store } from "../store/store.js";
import { type Checkpoint, signHead } from "./signing.js";

/** Signs the latest entry. `fresh` is false if it was already signed. */
export async function checkpoint(store: Store, key: KeyObject): Promise<{ signed: Checkpoint; fresh: boolean }> {
  await store.chainAudit();
  return store.write(async (tx) => {
    const head = await tx.db.selectFrom("meta").select(["audit_seq", "audit_hash"]).executeTakeFirstOrThrow();
    const known = await tx.db
      .selectFrom("checkpoints")
      .selectAll()
      .where("seq", "=", head.audit_seq)
      .executeTakeFirst();
    if (known) return { signed: known, fresh: false };
    const signed = signHead({ seq: head.audit_seq, at: tx.now, hash: head.audit_hash }, key);
    await tx.db.insertInto("checkpoints").values(signed).execute();
    return { signed, fresh: true };
  });
}
