import { sha256 } from "../../base/json.js";
import { Refusal } from "../../base/refusal.js";
import type { Call } from "../../model/call.js";
import type { Incident } from "../../model/incident.js";
import type { Identity, Resolution } from "../../model/receipt.js";
import { findCall } from "../../store/calls.js";
import { getIncident } from "../../store/queries.js";
import { type Tx, unlocked } from "../../store/transaction.js";
import { commit } from "../lifecycle/commit.js";
import type { LifecycleDeps } from "../lifecycle/deps.js";
import { closeIncident } from "../lifecycle/incidents.js";

export const callsDigest = ({ calls = [] }: { calls?: readonly string[] | undefined }): string =>
  sha256(calls.join()).slice(0, 16);

/**
 * A person's decision on an incident. It ends the rechecks of its calls and frees their locks.
 * `shown` is the `callsDigest` of what they looked at, so that a call that joined later is not settled unseen.
 */
export function resolveIncident(
  deps: LifecycleDeps,
  id: string,
  by: Identity,
  resolution: Resolution,
  reason?: string,
  shown?: string,
): Promise<Incident> {
  return deps.store.write(async (tx) => {
    // A call's row is locked before its incident's, as everywhere else.
    const seen = await getIncident(unlocked(tx.db), id);
    if (seen) await callsOf(tx, seen);
    const incident = await getIncident(tx.db, id);
    if (!incident) throw new Refusal("not_found", "There is no such incident.");
    if (!by.roles.includes("approver")) throw new Refusal("forbidden", `${by.id} does not have the role "approver".`);
    const calls = await callsOf(tx, incident);
    if (by.id === incident.agent || calls.some(({ agent, user }) => agent.id === by.id || user?.id === by.id))
      throw new Refusal("forbidden", "Nobody resolves an incident about their own call.");
    if (incident.status !== "open")
      throw new Refusal("conflict", `This incident is resolved already (${incident.resolution}).`);
    if (shown !== undefined && incident.calls && shown !== callsDigest(incident))
      throw new Refusal(
        "conflict",
        "Its calls have changed since the page was shown. Look at them all, then resolve it.",
      );
    for (const call of calls) await commit(deps, tx, call, { type: "resolved", resolution });
    return closeIncident(deps, tx, incident, { resolution, resolvedBy: by.id, ...(reason && { reason }) });
  });
}

async function callsOf(tx: Tx, { call, calls = call === undefined ? [] : [call] }: Incident): Promise<Call[]> {
  const found: (Call | undefined)[] = [];
  for (const id of calls) found.push(await findCall(tx, id));
  return found.filter((each) => each !== undefined);
}
