import type { Call } from "../../model/call.js";
import type { Incident } from "../../model/incident.js";
import { listIncidents } from "../../store/queries.js";
import type { Tx } from "../../store/transaction.js";
import { UNTESTED_REFUSAL } from "./outcome.js";

// A tool that no read can test turns each of its errors into an `unknown`. They have one cause, so they share an incident.

const MAX_CALLS = 100;

export function isUntestedRefusal({ outcome, why }: Call): boolean {
  return outcome === "unknown" && why === UNTESTED_REFUSAL;
}

export function groupOf({ tool }: Call): string {
  return `refusals:${tool}`;
}

/** The tool's open incident that has room for another call. */
export async function openGroup(tx: Tx, call: Call): Promise<Incident | undefined> {
  await tx.lock(groupOf(call));
  const { items } = await listIncidents(tx.db, { about: groupOf(call), status: "open" });
  return items.find(({ calls = [] }) => calls.length < MAX_CALLS);
}

export function groupFields(tool: string, calls: string[]): Pick<Incident, "call" | "calls" | "summary"> {
  const which = calls.length === 1 ? "A call" : `${calls.length} calls`;
  const summary =
    `${tool} may or may not have happened. ${which} ended in an error that does not prove a refusal, and no check can tell. ` +
    "Give the tool a check, or list its true refusals under `errors` in its adapter.";
  return { call: calls[0], calls, summary };
}
