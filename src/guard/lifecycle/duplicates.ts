import { type Call, CALLER_KEY_MS, mayLandLate } from "../../model/call.js";
import type { Outcome } from "../../model/receipt.js";

/** `own`: the agent is polling a hold or collecting its result. `clash`: one key with other arguments. */
export type Relation = "new" | "own" | "repeat" | "clash";

/** What `call` is to the latest call with one of its `fingerprints` or, if it has one, its caller's key. */
export function relationTo(
  earlier: Call | undefined,
  call: Call,
  fingerprints: readonly string[],
  nowMs: number,
): Relation {
  if (earlier === undefined || earlier.dropped) return "new";
  // It may never be sent, so it answers for no call of another run.
  if (earlier.state === "deferred" && earlier.run !== call.run) return "new";
  const live = earlier.state !== "answered" || earlier.unsettled === true;
  const keyed = call.callerKey !== undefined && (live || nowMs < earlier.createdAt + CALLER_KEY_MS);
  if (!fingerprints.includes(earlier.fingerprint ?? "")) return keyed ? "clash" : "new";
  if (earlier.resultPending) return "own";
  if (live) return call.effect === "read" ? "new" : "repeat";
  if (keyed && tookEffect(earlier)) return "repeat";
  return nowMs < (earlier.repeatUntil ?? 0) ? "repeat" : "new";
}

/** The id of `earlier`, if the new `call` sends it again while it could still take effect unnoticed. */
export function retryOf(
  earlier: Call | undefined,
  call: Call,
  fingerprints: readonly string[],
  nowMs: number,
): string | undefined {
  if (earlier?.answeredAt === undefined || !fingerprints.includes(earlier.fingerprint ?? "")) return undefined;
  const windowMs = call.callerKey === undefined ? earlier.repeatWindowMs : CALLER_KEY_MS;
  return mayLandLate(earlier) && nowMs < earlier.answeredAt + windowMs ? earlier.id : undefined;
}

/** Whether an identical call after this one's answer, within its window, is a repeat. */
export function opensWindow(call: Call): boolean {
  return call.reason === "refused" || (tookEffect(call) && !call.idempotent && !call.overwritten);
}

function tookEffect(call: Call): boolean {
  return call.effect !== "read" && call.sentAt !== undefined && call.outcome !== "failed";
}

/** The first call's answer under the repeat's own id. */
export function asRepeat(first: Call, { id, run }: Call): Call {
  return { ...first, outcome: outcomeForRepeat(first), id, run, repeatOf: first.id, attempts: [] };
}

/** A write that is known to have been undone is not told again as a success. */
export function outcomeForRepeat({ outcome, state, claims, findings, resolution, fixedByLaterWrite }: Call): Outcome {
  if (state === "claimed") return "unknown";
  const undone = claims.persists === false && findings.length > 0 && resolution === undefined && !fixedByLaterWrite;
  return undone ? "mismatch" : outcome;
}
