import { IDEMPOTENCY_KEY } from "../../model/receipt.js";
import { actorKey } from "../../model/user.js";
import { lockKeys } from "../../verify/locks.js";
import { digestFor, keysOf } from "../facts/call-keys.js";
import { type CallContext, checksOf } from "./context.js";
import type { Draft, StepResult } from "./step.js";

/** Works out what makes another call the same as this one, and what it must lock. */
export async function computeKeys(context: CallContext, { call }: Draft): Promise<StepResult> {
  if (context.mode === "observe") return {};
  const { deps } = context;
  const { entry, names, facts } = checksOf(context, call);
  const records =
    entry.effect === "read" ? { value: [] } : await facts.evaluate((scope) => lockKeys(entry, names, scope));
  if ("error" in records)
    return { stop: { outcome: "failed", why: `Could not determine which record this call changes: ${records.error}` } };

  const { fingerprint, locks: own } = keysOf(deps, call, records.value);
  const locks = context.undo ? [...new Set([...context.undo.locks, ...own])] : own;
  const key = context.meta?.[IDEMPOTENCY_KEY] ?? undefined;
  const callerKey = key === undefined ? call.callerKey : digestFor(call, actorKey(call), key);
  // An approved call keeps the fingerprint that it was claimed under.
  return { details: { fingerprint: call.fingerprint ?? fingerprint, callerKey, locks } };
}
