import type { AnsweredCall, EarlyResult, NewCall } from "../../model/call.js";
import { transition } from "../lifecycle/transition.js";
import type { CallContext } from "./context.js";

/** The largest result of a read that is kept when no rule can ask for it. */
const KEPT_RESULT_CHARS = 16_384;

/**
 * Ends a call that was never claimed; with no `result`, a read that has returned. Only a plain read that no rule can
 * look back on is answered before it is synced.
 */
export async function logUnclaimedCall(
  context: CallContext,
  unclaimed: NewCall,
  result?: EarlyResult,
): Promise<AnsweredCall> {
  const { deps, access, caller } = context;
  const { call } = transition(unclaimed, { type: "logged", result }, deps.store.now());
  const remembered = access.readsHistory || caller.run !== undefined;
  const small = remembered || JSON.stringify(call.reply ?? null).length <= KEPT_RESULT_CHARS;
  deps.batch.add(small ? call : { ...call, reply: undefined });
  const plain = call.effect === "read" && call.outcome !== "denied" && !access.readsHistory;
  if (plain || (await deps.batch.flush()) || call.outcome !== "ok") return call;
  // A later rule, perhaps in another process, would not know that this was read.
  return { ...call, reply: undefined, outcome: "failed", why: "Its result could not be stored." };
}
