import type { Call } from "../../model/call.js";
import { maskCallSecrets } from "../../redaction/secrets.js";
import { findCall } from "../../store/calls.js";
import { planChecks } from "../../verify/plan.js";
import type { GuardDeps } from "../deps.js";
import { contextFromStoredCall } from "../facts/stored-call.js";

/**
 * A copy of a held call, not stored, whose evidence has each record as it was when held (`before`) and as it is now
 * (`after`). Undefined if they cannot be read. Its secrets are masked; redacting its fields is left to the caller.
 */
export async function readHeldRecords(deps: GuardDeps, id: string): Promise<Call | undefined> {
  const call = await findCall(deps.store, id);
  if (call?.state !== "held") return undefined;
  const checks = await contextFromStoredCall(deps, call, "run_verdict");
  if ("error" in checks) return undefined;
  const fresh = await checks.facts.evaluate((scope) => planChecks(checks.entry, checks.names, scope));
  if ("error" in fresh) return undefined;
  const evidence = call.evidence.map((held) => ({
    ...held,
    after: fresh.value.find(({ record, part }) => record === held.record && part === held.part)?.before,
  }));
  return maskCallSecrets({ ...call, evidence });
}
