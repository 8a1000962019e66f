import type { Call } from "../model/call.js";
import { type Ending, finalClaims, type Work } from "./call/context.js";
import type { GuardDeps } from "./deps.js";

/** The largest result of a read that is kept when no rule can ask for it. */
const KEPT_RESULT_CHARS = 16_384;

/** Ends a call that was never claimed. Only a plain read that no rule can look back on is answered before it is synced. */
export async function record(
  { recorder, store }: GuardDeps,
  work: Work,
  ending: Ending | Partial<Call>,
): Promise<Call> {
  const call: Call = Object.assign(work.call, ending, {
    state: "answered",
    answeredAt: store.now(),
    locks: [],
    owner: null,
  });
  call.claims = finalClaims(call);
  delete call.fingerprint;
  delete call.callerKey;
  const remembered = work.access.readsHistory || work.caller.run !== undefined;
  recorder.add(
    remembered || JSON.stringify(call.reply ?? null).length <= KEPT_RESULT_CHARS ? call : withoutReply(call),
  );
  const plain = call.effect === "read" && call.outcome !== "denied" && !work.access.readsHistory;
  if (plain || (await recorder.flush()) || call.outcome !== "ok") return call;
  // A later rule, perhaps in another process, would not know that this was read.
  return { ...withoutReply(call), outcome: "failed", why: "Its result could not be stored." };
}

function withoutReply(call: Call): Call {
  const { reply: _, ...rest } = call;
  return rest;
}
