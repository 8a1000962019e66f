import { Refusal } from "../../base/refusal.js";
import type { Incident } from "../../model/incident.js";
import type { Identity, Resolution } from "../../model/receipt.js";
import type { LifecycleDeps } from "../lifecycle/deps.js";
import { resolveIncident } from "./resolve.js";

export interface ManyResolved {
  resolved: Incident[];
  refused: { id: string; message: string }[];
}

/** Resolves each as if it were alone, so that one which a recheck has just cleared does not hold up the rest. */
export async function resolveIncidents(
  deps: LifecycleDeps,
  ids: readonly string[],
  by: Identity,
  resolution: Resolution,
  reason?: string,
  shown?: ReadonlyMap<string, string>,
): Promise<ManyResolved> {
  const result: ManyResolved = { resolved: [], refused: [] };
  for (const id of new Set(ids)) {
    try {
      result.resolved.push(await resolveIncident(deps, id, by, resolution, reason, shown?.get(id)));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      result.refused.push({ id, message: error.message });
    }
  }
  return result;
}
