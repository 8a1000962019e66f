import type { Call } from "../../model/call.js";
import type { IncidentKind } from "../../model/incident.js";
import { isSuccess } from "../../model/receipt.js";

/** Rechecks in a row that may fail to read before a person is told. */
export const MAX_UNREADABLE = 3;

/** What a person should hear of about this call as it stands. */
export function incidentKindFor(call: Call): IncidentKind | undefined {
  if (call.resolution !== undefined || call.fixedByLaterWrite || call.repeatOf !== undefined) return undefined;
  if (call.outcome === "mismatch" || call.outcome === "unknown") return call.outcome;
  if (call.approval !== undefined && call.effect !== "read" && !isSuccess(call.outcome)) return "not_run";
  const lastRead = call.rechecks.findLast(({ result }) => result !== "unreadable");
  const lapsed = call.claims.persists === false && lastRead?.result === "disagreed";
  return lapsed || unreadableStreak(call) >= MAX_UNREADABLE ? "recheck_failed" : undefined;
}

export function unreadableStreak({ rechecks }: Call): number {
  return rechecks.length - 1 - rechecks.findLastIndex(({ result }) => result !== "unreadable");
}
