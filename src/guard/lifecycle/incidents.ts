import { newId } from "../../base/random.js";
import type { Call } from "../../model/call.js";
import type { Incident, IncidentKind } from "../../model/incident.js";
import { enforced } from "../../model/receipt.js";
import { redactCall } from "../../redaction/call.js";
import { insertIncident, saveIncident } from "../../store/incidents.js";
import { getIncident } from "../../store/queries.js";
import type { Tx } from "../../store/transaction.js";
import { describeFinding } from "../../verify/describe-finding.js";
import type { LifecycleDeps } from "./deps.js";
import { incidentKindFor } from "./incident-kind.js";
import { isWorthTelling, outageFor } from "./outages.js";
import { groupFields, groupOf, isUntestedRefusal, openGroup } from "./refusal-incidents.js";

export async function openIncident(
  { announcer, random }: LifecycleDeps,
  tx: Tx,
  facts: Omit<Incident, "id" | "status" | "createdAt">,
  id = newId("inc", tx.now, random),
): Promise<Incident> {
  const incident: Incident = { id, status: "open", createdAt: tx.now, ...facts };
  await insertIncident(tx, incident);
  const { kind, about, summary } = incident;
  tx.audit("incident.opened", { id, kind, about, summary });
  await announcer.announce(tx, { type: "incident.opened", incident });
  return incident;
}

export async function closeIncident(
  { announcer }: LifecycleDeps,
  tx: Tx,
  open: Incident,
  how: Pick<Incident, "resolution" | "resolvedBy" | "reason">,
): Promise<Incident> {
  const incident: Incident = { ...open, ...how, status: "resolved", resolvedAt: tx.now };
  await saveIncident(tx, incident);
  tx.audit("incident.resolved", {
    id: incident.id,
    about: incident.about,
    resolution: how.resolution,
    by: how.resolvedBy,
    reason: how.reason,
  });
  if (await isWorthTelling(tx, incident)) await announcer.announce(tx, { type: "incident.resolved", incident });
  return incident;
}

/** Opens, updates or clears the call's incident. Returns the id of one that it has opened or joined. */
export async function syncIncident(deps: LifecycleDeps, tx: Tx, call: Call): Promise<string | undefined> {
  const kind = incidentKindFor(call);
  const existing = call.incident === undefined ? undefined : await getIncident(tx.db, call.incident);
  let open = existing?.status === "open" ? existing : undefined;
  const grouped = kind !== undefined && isUntestedRefusal(call);
  if (open?.calls) {
    if (grouped) return undefined;
    await leaveGroup(deps, tx, open, call);
    open = undefined;
  }
  if (grouped && !open) return joinGroup(deps, tx, call);
  if (kind === undefined) {
    const reason = call.fixedByLaterWrite
      ? `The later write ${call.supersededBy} put it right.`
      : "A later read settled it.";
    if (open) await closeIncident(deps, tx, open, { resolution: "cleared", reason });
    return undefined;
  }
  const shown = redactCall(call);
  const findings = shown.findings(call.findings);
  const [first] = findings;
  const detail = kind !== "unknown" && first ? describeFinding(first) : shown.text(explain(call, kind));
  const summary = `${call.tool} ${HEADLINES[kind]}. ${detail}`;
  if (open) {
    await saveIncident(tx, { ...open, kind, summary, findings });
    return undefined;
  }
  const id = newId("inc", tx.now, deps.random);
  const outage = await outageFor(tx, call, kind, id);
  const about = { about: call.id, call: call.id, run: call.run, agent: call.agent.id, tool: call.tool };
  return (await openIncident(deps, tx, { kind, ...about, outage, summary, findings }, id)).id;
}

function explain({ why, rules, reason, upstreamError }: Call, kind: IncidentKind): string {
  if (kind !== "not_run") return why ?? "It could not be read back.";
  const denial = enforced(rules).find(({ then }) => then === "deny");
  if (denial) return denial.message ?? `The rule "${denial.id}" denies it.`;
  return (
    why ?? upstreamError ?? (reason === "stale" ? "What the approver saw has changed." : "Its approval has ended.")
  );
}

async function joinGroup(deps: LifecycleDeps, tx: Tx, call: Call): Promise<string> {
  const { id, run, agent, tool } = call;
  const group = await openGroup(tx, call);
  if (!group) {
    const about = { kind: "unknown", about: groupOf(call), run, agent: agent.id, tool } as const;
    return (await openIncident(deps, tx, { ...about, ...groupFields(tool, [id]), findings: [] })).id;
  }
  await saveIncident(tx, { ...group, ...groupFields(tool, [...(group.calls ?? []), id]) });
  return group.id;
}

async function leaveGroup(deps: LifecycleDeps, tx: Tx, group: Incident, { id, tool }: Call): Promise<void> {
  const calls = group.calls?.filter((each) => each !== id) ?? [];
  if (calls.length > 0) await saveIncident(tx, { ...group, ...groupFields(tool, calls) });
  else await closeIncident(deps, tx, group, { resolution: "cleared", reason: "A later read settled it." });
}

const HEADLINES: Partial<Record<IncidentKind, string>> = {
  mismatch: "is not confirmed by the system of record",
  unknown: "may or may not have happened",
  not_run: "was approved and did not run",
  recheck_failed: "did not pass a recheck",
};
