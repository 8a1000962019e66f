import { extended } from "../../base/extended.js";
import type { Call } from "../../model/call.js";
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

export function auditAnswer(tx: Tx, call: Call): void {
  auditCall(tx, "call.answered", call);
}
