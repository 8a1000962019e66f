import type { Call } from "../../model/call.js";
import { hasPostconditions } from "../../verify/recheck.js";

/** When a write that is not confirmed is read again, from its answer. After the last, it is left to a person. */
const UNCONFIRMED_MS = [1, 3, 7, 15, 30, 60, 300, 1800, 7200, 86_400].map((seconds) => seconds * 1000);

/** When to read a write's records again. */
export function scheduleFor(call: Call, recheckMs: readonly number[], fromMs: number): number[] {
  if (call.isolationKey !== "" || call.sentAt === undefined || call.evidence.length === 0) return [];
  const unconfirmed = call.outcome === "unknown" || call.outcome === "mismatch";
  const delays = unconfirmed
    ? UNCONFIRMED_MS
    : call.outcome !== "failed" && hasPostconditions(call.evidence)
      ? recheckMs
      : [];
  return delays.map((delayMs) => fromMs + delayMs).sort((a, b) => a - b);
}

/** The fields of a call whose rechecks are due at these times. */
export function scheduled(times: number[]): { dueAt: number | null; schedule: number[] | undefined } {
  return { dueAt: times[0] ?? null, schedule: times.length > 0 ? times : undefined };
}
