import type { KeyObject } from "node:crypto";
import type { Store } from "../store/store.js";
import { checkpoint } from "./checkpoint.js";

export const PRUNED = "audit.pruned";
export type Pruned = { through: number; hash: string };

const ROWS_PER_STEP = 2000;

/**
 * Removes the entries before `beforeMs` and returns their count. It first writes a signed entry that says where
 * the log will start, which distinguishes pruning from tampering.
 */
export async function pruneLog(store: Store, beforeMs: number, key: KeyObject | undefined): Promise<number> {
  await store.chainAudit();
  const entries = store.db.selectFrom("audit").select(["seq", "hash"]).limit(1);
  const first = await entries.orderBy("seq").executeTakeFirst();
  const firstKept = await entries.where("at", ">=", beforeMs).orderBy("seq").executeTakeFirst();
  const last = await (firstKept ? entries.where("seq", "<", firstKept.seq) : entries)
    .orderBy("seq", "desc")
    .executeTakeFirst();
  if (!first || !last) return 0;

  await store.write(async (tx) => tx.audit(PRUNED, { through: last.seq, hash: last.hash } satisfies Pruned));
  await (key ? checkpoint(store, key) : store.chainAudit());
  for (let from = first.seq; from <= last.seq; from += ROWS_PER_STEP) {
    const through = Math.min(from + ROWS_PER_STEP - 1, last.seq);
    await store.write(async (tx) => {
      await tx.db.deleteFrom("audit").where("seq", "<=", through).execute();
      await tx.db.deleteFrom("checkpoints").where("seq", "<=", through).execute();
    });
  }
  return last.seq - first.seq + 1;
}
