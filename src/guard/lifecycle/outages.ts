import type { Call } from "../../model/call.js";
import type { Incident, IncidentKind, Outage } from "../../model/incident.js";
import { listIncidents } from "../../store/queries.js";
import { type Tx, unlocked } from "../../store/transaction.js";
import { unreadableStreak } from "./incident-kind.js";

// Each write that an outage leaves in doubt needs its own answer, and so its own incident. But people are told of the
// first at once, and of the rest by their count.

/** An outage is over once it has opened no incident for this long. */
const QUIET_MS = 5 * 60_000;
const MAX_SCANNED = 1000;

/** The outage that a new incident of this call belongs to, if it is of a kind that outages cause. */
export async function outageFor(tx: Tx, call: Call, kind: IncidentKind, id: string): Promise<Outage | undefined> {
  if (kind !== "unknown" && call.class !== "unavailable" && unreadableStreak(call) === 0) return undefined;
  const upstream = call.tool.slice(0, call.tool.indexOf("."));
  await tx.lock(`outage:${upstream}`);
  const { items } = await listIncidents(unlocked(tx.db), { status: "open", sinceMs: tx.now - QUIET_MS, limit: 100 });
  const outages = items.flatMap(({ outage }) => (outage?.upstream === upstream ? [outage] : []));
  const [latest] = outages.sort((a, b) => b.count - a.count);
  return latest ? { ...latest, count: latest.count + 1 } : { id, upstream, since: tx.now, count: 1 };
}

/** Whether people hear that this incident is resolved: of an outage, they hear of the first and of the last. */
export async function isWorthTelling(tx: Tx, { id, outage }: Incident): Promise<boolean> {
  if (outage === undefined || outage.id === id) return true;
  await tx.lock(`outage:${outage.upstream}`);
  const { items } = await listIncidents(unlocked(tx.db), { status: "open", sinceMs: outage.since, limit: MAX_SCANNED });
  return !items.some((other) => other.id !== id && other.outage?.id === outage.id);
}
