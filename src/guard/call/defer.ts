import type { Call, EarlyResult } from "../../model/call.js";
import { enforced } from "../../model/receipt.js";
import { deferredCalls } from "../../store/deferred-calls.js";
import { getRun } from "../../store/queries.js";
import type { Tx } from "../../store/transaction.js";
import { denial } from "../lifecycle/early-results.js";
import type { CallContext } from "./context.js";

/** Whether a rule makes this call wait for its run's verdict. One that has waited already is not made to wait again. */
export function isToBeDeferred({ undo }: CallContext, { effect, rules, deferredAt }: Call): boolean {
  return effect !== "read" && !undo && deferredAt === undefined && enforced(rules).some(({ then }) => then === "defer");
}

/** How a call that is to be deferred ends instead, if it does. */
export async function whyNotDeferred({ caller }: CallContext, tx: Tx, call: Call): Promise<EarlyResult | undefined> {
  if (!caller.run) {
    const message = "This call may be sent only once its task has been checked, and no orchestrator has opened a run.";
    const rule = enforced(call.rules).find(({ then }) => then === "defer")?.id ?? "defer";
    const denials = enforced(call.rules).filter(({ then }) => then === "deny");
    return denials.length > 0 ? undefined : denial(rule, message);
  }
  const run = await getRun(tx.db, call.run);
  if (!run || run.checked || run.verdict) return { outcome: "rejected", reason: "withdrawn", rules: call.rules };
  const twin = twinAmong(await deferredCalls(tx, call.run), call);
  return twin && { outcome: "deferred", repeatOf: twin.id, rules: call.rules };
}

function twinAmong(waiting: readonly Call[], { fingerprint, callerKey, idempotent, locks }: Call): Call | undefined {
  const isTwin = (other: Call): boolean => other.fingerprint === fingerprint && other.callerKey === callerKey;
  // Of "set A, set B, set A" the last has to be sent too.
  const latest = waiting.findLast(
    (other) => isTwin(other) || (idempotent && other.locks.some((lock) => locks.includes(lock))),
  );
  return latest && isTwin(latest) ? latest : undefined;
}
