import { instant } from "../base/clock.js";
import type { Incident, Outage } from "../model/incident.js";

/** From an outage's start, when its count is sent, if it has grown. After these, at each `LATER_MS`. */
const FIRST_MS = [5000, 60_000];
const LATER_MS = 15 * 60_000;

export interface Digest {
  /** A later digest with the same subject replaces this one while it waits. */
  subject: string;
  dueAt: number;
  incident: Incident;
}

/** The message that stands for an outage's incidents after its first. */
export function digestOf(latest: Incident, { id, upstream, since, count }: Outage, nowMs: number): Digest {
  const ageMs = nowMs - since;
  const dueAt = since + (FIRST_MS.find((delayMs) => ageMs < delayMs) ?? (Math.floor(ageMs / LATER_MS) + 1) * LATER_MS);
  const summary = `An outage of ${upstream} has opened ${count} incidents since ${instant(since)}. The latest: ${latest.summary}`;
  return { subject: `${id}:${dueAt}`, dueAt, incident: { ...latest, summary } };
}
