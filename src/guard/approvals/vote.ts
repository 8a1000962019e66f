import { Refusal } from "../../base/refusal.js";
import type { Approval, Vote } from "../../model/approval.js";
import type { Call } from "../../model/call.js";
import type { Identity, RejectionReason } from "../../model/receipt.js";
import { saveApproval } from "../../store/approvals.js";
import { findCall, saveCall } from "../../store/calls.js";
import { getApproval } from "../../store/queries.js";
import type { Tx } from "../../store/transaction.js";
import type { Ledger } from "../deps.js";
import { noteAnswer } from "../lifecycle/audit.js";
import { whyIneligible, isMet } from "./quorum.js";
import { closeApproval } from "./request.js";

/** Enters one person's vote. A call that has its approvals becomes due, and any live process runs it. */
export function castVote(
  ledger: Ledger,
  id: string,
  by: Identity,
  decision: Vote["decision"],
  reason?: string,
): Promise<Approval> {
  return ledger.store.write(async (tx) => {
    const stored = await getApproval(tx.db, id);
    const call = stored && (await findCall(tx, stored.call));
    if (!stored || !call) throw new Refusal("not_found", "There is no such approval.");
    const bar = whyIneligible(stored, by);
    if (bar !== undefined) throw new Refusal("forbidden", bar);
    const status = stored.status === "pending" && tx.now >= stored.expiresAt ? "expired" : stored.status;
    if (status !== "pending") throw new Refusal("conflict", `This hold is no longer pending: it is ${status}.`);
    if (decision === "approve" && stored.votes.some((vote) => vote.by === by.id)) {
      throw new Refusal("conflict", `${by.id} has approved this already. The quorum takes different people.`);
    }
    if (call.undecryptable) throw new Refusal("conflict", "This call was stored under another secret_key.");

    const vote: Vote = { by: by.id, roles: by.roles, decision, at: tx.now, ...(reason && { reason }) };
    const approval = { ...stored, votes: [...stored.votes, vote] };
    tx.audit("approval.voted", { id, call: call.id, by: by.id, decision, reason });
    if (decision === "reject") {
      await rejectCall(tx, { ...call, ...(reason && { why: reason }) }, "refused");
      return closeApproval(ledger, tx, approval, "refused");
    }
    if (!approval.requirements.every((requirement) => isMet(requirement, approval.votes))) {
      await saveApproval(tx, approval);
      return approval;
    }
    await saveCall(tx, { ...call, state: "approved", dueAt: tx.now });
    return closeApproval(ledger, tx, approval, "approved");
  });
}

/** Ends a hold that nobody has decided. */
export async function endHold(ledger: Ledger, tx: Tx, call: Call, reason: "expired" | "withdrawn"): Promise<Call> {
  const approval = await getApproval(tx.db, call.approval ?? "");
  if (approval) await closeApproval(ledger, tx, approval, reason);
  return rejectCall(tx, call, reason);
}

async function rejectCall(tx: Tx, held: Call, reason: RejectionReason): Promise<Call> {
  const call: Call = { ...held, state: "answered", outcome: "rejected", reason, answeredAt: tx.now, dueAt: null };
  await saveCall(tx, call);
  noteAnswer(tx, call);
  return call;
}
