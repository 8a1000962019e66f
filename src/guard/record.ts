import type { Call } from "../store/records.js";
import type { Services } from "./services.js";
import type { Ending, Work } from "./work.js";

/** The largest result of a read that is kept when no rule can ask for it. */
const KEPT_RESULT_CHARS = 16_384;

/** Ends a call that was never claimed. Only a plain read that no rule can look back on is answered before it is synced. */
export async function record({ recorder, store }: Services, work: Work, ending: Ending | Partial<Call>): Promise<Call> {
  const { fingerprint: _, callerKey: __, ...rest } = work.call;
  const call: Call = { ...rest, ...ending, state: "answered", answeredAt: store.now(), locks: [], owner: null };
  const remembered = work.access.readsHistory || work.caller.run !== undefined;
  const { reply, ...bare } = call;
  recorder.add(remembered || !reply || JSON.stringify(reply).length <= KEPT_RESULT_CHARS ? call : bare);
  const plain = call.effect === "read" && call.outcome !== "denied" && !work.access.readsHistory;
  if (plain || (await recorder.flush()) || call.outcome !== "ok") return call;
  // A later rule, perhaps in another process, would not know that this was read.
  return { ...bare, outcome: "failed", why: "Its result could not be stored." };
}
