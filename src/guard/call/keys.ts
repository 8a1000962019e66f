import { canonical, type Json, sha256 } from "../../base/json.js";
import { IDEMPOTENCY_KEY } from "../../model/receipt.js";
import { lockKeys } from "../../verify/locks.js";
import { type CallContext, checksOf } from "./context.js";
import type { Draft, StepResult } from "./step.js";

/** Works out what makes another call the same as this one, and what it must lock. */
export async function computeKeys(context: CallContext, { call }: Draft): Promise<StepResult> {
  if (context.mode === "observe") return {};
  const { entry, names, facts } = checksOf(context, call);
  const digest = (...parts: Json[]): string => sha256(canonical([call.isolationKey, ...parts]));
  const args = call.secrets ? context.deps.store.vault.digest(canonical(call.args)) : call.args;
  // An approved call keeps the keys that it was claimed under.
  const fingerprint = call.fingerprint ?? digest(call.agent.id, call.tool, args);
  const key = context.meta?.[IDEMPOTENCY_KEY] ?? undefined;
  const callerKey = key === undefined ? call.callerKey : digest(call.agent.id, key);
  if (entry.effect === "read") return { details: { fingerprint, callerKey, locks: [] } };

  const keys = await facts.evaluate((scope) => lockKeys(entry, names, scope));
  if ("error" in keys)
    return { stop: { outcome: "failed", why: `Could not determine which record this call changes: ${keys.error}` } };
  const locks = [...new Set(keys.value)].map((each) => digest(each));
  // With no record to lock, an unsettled write still keeps out its twin under another idempotency key.
  return { details: { fingerprint, callerKey, locks: locks.length > 0 || entry.idempotent ? locks : [fingerprint] } };
}
