import { Refusal } from "../../base/refusal.js";
import type { Call } from "../../model/call.js";
import type { Finding, Identity } from "../../model/receipt.js";

/** Why a write is not undone. `unchanged` says that there is nothing to undo. */
export type Refused = { why: string; findings?: Finding[]; unchanged?: true; unreadable?: true };

/** Its findings are the difference between what the write left and what is there now, redacted. */
export class UndoRefusal extends Refusal {
  constructor(readonly refused: Refused) {
    super("conflict", refused.why);
  }
}

export function nothingToUndo(why: string): Refused {
  return { why: `There is nothing to undo: ${why}.`, unchanged: true };
}

/** What the stored call alone says against undoing it. */
export function whyNotUndoable(call: Call): Refused | undefined {
  if (call.effect === "read") return nothingToUndo("it is a read");
  if (call.undoOf !== undefined) return { why: "It is an undo itself. Make the original call again instead." };
  if (call.undoneBy !== undefined) return { why: `It has been undone already, by ${call.undoneBy}.` };
  if (call.repeatOf !== undefined) return { why: `It is a repeat of ${call.repeatOf}, which made the change.` };
  if (call.state === "deferred") return nothingToUndo("it is deferred, and has not been sent");
  if (call.state !== "answered") return { why: call.state === "held" ? "It is still held." : "It is still running." };
  if (call.sentAt === undefined || call.outcome === "failed") return nothingToUndo(`its outcome is ${call.outcome}`);
  if (isInDoubt(call)) return { why: "It is still in doubt: it may or may not have happened, or may yet." };
  if (call.undecryptable) return { why: "It was stored under another secret_key." };
  return undefined;
}

function isInDoubt({ outcome, unsettled, delivery, claims }: Call): boolean {
  // With no reply, a value other than the one that was sent could be anybody's.
  return (
    outcome === "unknown" ||
    unsettled === true ||
    (outcome === "mismatch" && delivery === "doubtful" && !claims.changed)
  );
}

/** Whether an earlier undo of the same write is known to be over, so that another cannot double it. */
export function leavesRoomForAnother(undo: Call): boolean {
  if (undo.state !== "answered" || undo.unsettled) return false;
  return undo.sentAt === undefined || undo.outcome === "failed" || (undo.outcome === "mismatch" && !isInDoubt(undo));
}

/** Whoever asks for an undo approves it, and nobody approves their own call. */
export function requireOtherApprover(by: Identity, { agent, user }: Pick<Call, "agent" | "user">): void {
  if (!by.roles.includes("approver")) throw new Refusal("forbidden", `${by.id} does not have the role "approver".`);
  if (by.id === agent.id || by.id === user?.id) throw new Refusal("forbidden", "Nobody undoes their own call.");
}
