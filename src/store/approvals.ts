import type { Approval } from "../model/approval.js";
import type { Db } from "./schema.js";
import type { Tx } from "./transaction.js";

export async function insertApproval(tx: Tx, approval: Approval): Promise<void> {
  const { id, agent, run, status } = approval;
  await tx.db
    .insertInto("approvals")
    .values({ seq: tx.nextSeq(), id, agent, run, status, doc: JSON.stringify(approval) })
    .execute();
}

export async function saveApproval(tx: Tx, approval: Approval): Promise<void> {
  const changes = { run: approval.run, status: approval.status, doc: JSON.stringify(approval) };
  await tx.db.updateTable("approvals").set(changes).where("id", "=", approval.id).execute();
}

export async function countPending(db: Db, agent: string): Promise<number> {
  const query = db.selectFrom("approvals").select(db.fn.countAll<number>().as("count"));
  return (await query.where("status", "=", "pending").where("agent", "=", agent).executeTakeFirstOrThrow()).count;
}
