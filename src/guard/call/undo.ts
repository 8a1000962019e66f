import { Refusal } from "../../base/refusal.js";
import type { Vote } from "../../model/approval.js";
import type { ClaimedCall, NewCall } from "../../model/call.js";
import { findCall } from "../../store/calls.js";
import type { Tx } from "../../store/transaction.js";
import { commit } from "../lifecycle/commit.js";
import type { CallContext } from "./context.js";
import type { Draft, StepResult } from "./step.js";

// The steps that only an undo has. guard/undo works out what it sends.

/** A write has one undo at a time, so its row is the claim, whether or not its run is open. */
export async function claimUndo(
  { deps, undo }: CallContext,
  tx: Tx,
  call: NewCall,
  owner: string,
): Promise<ClaimedCall> {
  const write = await findCall(tx, call.undoOf ?? "");
  if (write?.state !== "answered" || write.lastUndo !== undo?.write.call.lastUndo)
    throw new Refusal("conflict", "Another undo of it has just begun.");
  await commit(deps, tx, write, { type: "undo_claimed", undo: call.id });
  return commit(deps, tx, call, { type: "claimed", owner });
}

/** The last read before an undo is sent: its records must still be as the write left them. */
export async function compareWithWrite({ undo }: CallContext, { call, policy, summary }: Draft): Promise<StepResult> {
  if (!undo || policy?.denied) return {};
  const { id, tool } = undo.write.call;
  return { ...(await undo.compare(call)), summary: `Undo ${tool} (${id}): ${summary ?? `call ${call.tool}`}` };
}

/** Asking for an undo is one approval of it. */
export function askersVote({ undo }: CallContext, at: number): Vote[] {
  if (!undo?.askedBy) return [];
  const { id, roles, namespace } = undo.askedBy;
  return [{ by: id, ...(namespace && { namespace }), roles, decision: "approve", at }];
}
