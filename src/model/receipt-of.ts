import type { Call } from "./call.js";
import type { Receipt } from "./receipt.js";
import { userOf } from "./user.js";

/** The receipt as it stands now, whole. */
export function receiptOf(call: Call): Receipt {
  const receipt: Receipt = {
    id: call.id,
    run: call.run,
    user: userOf(call).id,
    tool: call.tool,
    outcome: call.outcome,
    attempts: call.attempts.length,
    claims: call.claims,
    findings: call.findings,
    rules: call.rules,
    rulebook: call.rulebook,
  };
  if (call.class) receipt.class = call.class;
  if (call.reason) receipt.reason = call.reason;
  if (call.otherChanges?.length) receipt.other_changes = call.otherChanges;
  if (call.unchecked) receipt.unchecked = call.unchecked;
  // Any other reason may quote the upstream, and would have to be redacted.
  if (call.outcome === "unverified" && call.why && !call.resolution) receipt.why = call.why;
  if (call.approval) receipt.approval = call.approval;
  if (call.incident) receipt.incident = call.incident;
  if (call.repeatOf) receipt.repeat_of = call.repeatOf;
  if (call.undoOf) receipt.undo_of = call.undoOf;
  if (call.askedBy) receipt.asked_by = call.askedBy;
  if (call.undoneBy) receipt.undone_by = call.undoneBy;
  if (call.shadow) receipt.mode = "shadow";
  return receipt;
}
