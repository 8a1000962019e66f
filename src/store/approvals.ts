import type { Approval } from "../model/approval.js";
import type { Db } from "./schema.js";
import { type Tx, unlocked } from "./transaction.js";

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

/** An agent that serves many users has a count for each, so that one of them cannot use up the others' holds. */
export async function countPending(db: Db, agent: string, user?: string): Promise<number> {
  if (user !== undefined) {
    const pending = unlocked(db).selectFrom("approvals").select("doc").where("status", "=", "pending");
    const rows = await pending.where("agent", "=", agent).execute();
    return rows.filter(({ doc }) => (JSON.parse(doc) as Approval).user === user).length;
  }
  const query = db.selectFrom("approvals").select(db.fn.countAll<number>().as("count"));
  return (await query.where("status", "=", "pending").where("agent", "=", agent).executeTakeFirstOrThrow()).count;
}
