import { type Call, CALLER_KEY_MS } from "../../model/call.js";

/** `own`: the agent is polling a hold or collecting its result. `clash`: one key with other arguments. */
export type Relation = "new" | "own" | "repeat" | "clash";

/** What `call` is to the latest call with its fingerprint or, if it has one, its caller's key. */
export function relationTo(earlier: Call | undefined, call: Call, nowMs: number): Relation {
  if (earlier === undefined || earlier.dropped) return "new";
  const live = earlier.state !== "answered" || earlier.unsettled === true;
  const keyed = call.callerKey !== undefined && (live || nowMs < earlier.createdAt + CALLER_KEY_MS);
  if (earlier.fingerprint !== call.fingerprint) return keyed ? "clash" : "new";
  if (earlier.resultPending) return "own";
  if (live) return call.effect === "read" ? "new" : "repeat";
  if (keyed && tookEffect(earlier)) return "repeat";
  return nowMs < (earlier.repeatUntil ?? 0) ? "repeat" : "new";
}

/** Whether an identical call after this one's answer, within its window, is a repeat. */
export function opensWindow(call: Call): boolean {
  return call.reason === "refused" || (tookEffect(call) && !call.idempotent && !call.overwritten);
}

function tookEffect(call: Call): boolean {
  return call.effect !== "read" && call.sentAt !== undefined && call.outcome !== "failed";
}
