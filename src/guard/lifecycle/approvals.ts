import type { Approval, ApprovalStatus } from "../../model/approval.js";
import type { Call } from "../../model/call.js";
import { insertApproval, saveApproval } from "../../store/approvals.js";
import { getApproval } from "../../store/queries.js";
import type { Tx } from "../../store/transaction.js";
import type { LifecycleDeps } from "./deps.js";

export async function openApproval({ announcer }: LifecycleDeps, tx: Tx, approval: Approval): Promise<void> {
  await insertApproval(tx, approval);
  await announcer.announce(tx, { type: "approval.requested", approval });
}

export async function closeApproval(
  { announcer }: LifecycleDeps,
  tx: Tx,
  id: string,
  status: ApprovalStatus,
): Promise<void> {
  const open = await getApproval(tx.db, id);
  if (!open) return;
  const approval = { ...open, status, decidedAt: tx.now };
  await saveApproval(tx, approval);
  tx.audit("approval.decided", { id, call: approval.call, user: approval.user ?? approval.agent, status });
  await announcer.announce(tx, { type: "approval.decided", approval });
}

export async function moveApproval(tx: Tx, { approval: id = "", run }: Call): Promise<void> {
  const approval = await getApproval(tx.db, id);
  if (approval) await saveApproval(tx, { ...approval, run });
}
