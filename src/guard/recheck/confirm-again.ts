import type { Call } from "../../model/call.js";
import type { GuardDeps } from "../deps.js";
import { readLapses, verifyOnce } from "../facts/checks.js";
import { contextFromStoredCall } from "../facts/stored-call.js";
import { provisional } from "../lifecycle/transition.js";

/**
 * A stored `verified` is only a memory, so a later request gets it only after another read. What that read shows is for
 * this answer alone: the write did its job, and a record that has moved on since is no incident.
 */
export async function confirmAgain(deps: GuardDeps, call: Call): Promise<Call> {
  if (call.outcome !== "verified") return call;
  if (call.undoneBy !== undefined)
    return provisional(call, { outcome: "mismatch", claims: { ...call.claims, persists: false } });
  const checks = await contextFromStoredCall(deps, call, "lookup");
  if ("error" in checks) return withoutFreshRead(call);
  const { error, effectSeen } = await verifyOnce(checks, call);
  if (error !== undefined) return withoutFreshRead(call);
  if (effectSeen) return provisional(call, { findings: [] });

  const lapses = await readLapses(checks, call);
  if ("value" in lapses && lapses.value.length > 0)
    return provisional(call, {
      outcome: "mismatch",
      findings: lapses.value,
      claims: { ...call.claims, persists: false },
    });
  return unverified(call, "It was verified when it ran. The record has changed since, so it can no longer show that.");
}

export function withoutFreshRead(call: Call): Call {
  return call.outcome === "verified"
    ? unverified(call, "It was verified when it ran, but could not be read again.")
    : call;
}

function unverified(call: Call, why: string): Call {
  return provisional(call, { outcome: "unverified", findings: [], why });
}
