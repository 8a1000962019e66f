import { Refusal } from "../../base/refusal.js";
import type { Call } from "../../model/call.js";
import type { Incident } from "../../model/incident.js";
import type { Identity, Resolution } from "../../model/receipt.js";
import { findCall, saveCall } from "../../store/calls.js";
import { releaseLocks } from "../../store/locks.js";
import { removeMarks } from "../../store/marks.js";
import { getIncident } from "../../store/queries.js";
import { refund } from "../../store/spends.js";
import type { Tx } from "../../store/transaction.js";
import type { Ledger } from "../deps.js";
import { auditCall } from "../lifecycle/audit.js";
import { closeIncident } from "../lifecycle/incidents.js";

/** A person's word on an incident. It ends the rechecks of the call and frees its lock. */
export function resolveIncident(
  ledger: Ledger,
  id: string,
  by: Identity,
  resolution: Resolution,
  reason?: string,
): Promise<Incident> {
  return ledger.store.write(async (tx) => {
    const incident = await getIncident(tx.db, id);
    if (!incident) throw new Refusal("not_found", "There is no such incident.");
    if (!by.roles.includes("approver")) throw new Refusal("forbidden", `${by.id} does not have the role "approver".`);
    if (by.id === incident.agent) throw new Refusal("forbidden", "Nobody resolves an incident about their own call.");
    if (incident.status !== "open")
      throw new Refusal("conflict", `This incident is resolved already (${incident.resolution}).`);
    const call = incident.call === undefined ? undefined : await findCall(tx, incident.call);
    if (call) await settleByWord(tx, call, resolution);
    return closeIncident(ledger, tx, incident, { resolution, resolvedBy: by.id, ...(reason && { reason }) });
  });
}

async function settleByWord(tx: Tx, earlier: Call, resolution: Resolution): Promise<void> {
  const { unsettled, schedule: _, ...rest } = earlier;
  const call: Call = { ...rest, resolution, owner: null, dueAt: null };
  if (resolution === "not_applied") {
    call.outcome = "failed";
    call.why = "A person has confirmed that it did not take effect. It may be sent again.";
    call.claims = { ...call.claims, changed: false };
    delete call.repeatUntil;
    delete call.resultPending;
    await refund(tx, call.id);
  } else {
    // Only a read makes a call `verified`.
    if (resolution === "applied" && call.outcome !== "verified") call.outcome = "unverified";
    if (unsettled) call.repeatUntil = tx.now + call.repeatWindowMs;
  }
  await saveCall(tx, call);
  await releaseLocks(tx, call.id);
  await removeMarks(tx, call.id);
  auditCall(tx, "call.changed", call);
}
