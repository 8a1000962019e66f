import { extended } from "../../base/extended.js";
import type { Call } from "../../model/call.js";
import { isSuccess } from "../../model/receipt.js";
import { receiptOf } from "../../model/receipt-of.js";
import { redactCall } from "../../redaction/call.js";
import { maskCallSecrets } from "../../redaction/secrets.js";
import type { Tx } from "../../store/transaction.js";
import { changesForAudit } from "./audit-changes.js";

export function auditCall(tx: Tx, type: string, call: Call): void {
  const shown = redactCall(call);
  const receipt = receiptOf(maskCallSecrets(call));
  tx.audit(
    type,
    extended(receipt, {
      findings: shown.findings(call.findings),
      rules: shown.rules(call.rules),
      agent: call.agent.id,
      args: shown.value(call.args),
      source: call.source,
      ...(call.sentAt !== undefined &&
        call.effect !== "read" &&
        call.state === "answered" &&
        changesForAudit(call, shown)),
    }),
  );
}

/** Enters a call's first final answer in the audit log and in the counts behind the overview. */
export function auditAnswer(tx: Tx, call: Call): void {
  auditCall(tx, "call.answered", call);
  if (call.repeatOf !== undefined) return tx.count("repeat", call.outcome);
  tx.count("outcome", call.outcome);
  if (call.class !== undefined && call.class !== "ok" && call.class !== "empty") tx.count("class", call.class);
  for (const hit of call.rules) tx.count(hit.mode ?? "rule", JSON.stringify([hit.id, hit.then]));
  if (call.effect === "read") return;
  tx.count("write", JSON.stringify([call.agent.id, call.tool, call.outcome]));
  if (call.outcome === "mismatch" && call.delivery === "accepted") tx.count("false_success");
  if (isSuccess(call.outcome) && call.delivery !== "accepted") tx.count("lost_reply");
}
