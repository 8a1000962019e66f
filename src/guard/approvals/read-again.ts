import type { Json } from "../../base/json.js";
import type { Call } from "../../model/call.js";
import { maskCallSecrets } from "../../redaction/secrets.js";
import { findCall } from "../../store/calls.js";
import { planChecks } from "../../verify/plan.js";
import type { GuardDeps } from "../deps.js";
import type { CheckContext } from "../facts/checks.js";
import { readRows } from "../facts/rows.js";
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
  const present = await (call.rehearsal ? presentRows : presentRecords)(checks, call);
  const evidence = present && call.evidence.map((held, index) => ({ ...held, after: present[index] }));
  return evidence && maskCallSecrets({ ...call, evidence });
}

type Present = Promise<(Json | undefined)[] | undefined>;

async function presentRecords({ entry, names, facts }: CheckContext, { evidence }: Call): Present {
  const fresh = await facts.evaluate((scope) => planChecks(entry, names, scope));
  if ("error" in fresh) return undefined;
  return evidence.map(
    (held) => fresh.value.find(({ record, part }) => record === held.record && part === held.part)?.before,
  );
}

async function presentRows({ facts }: CheckContext, call: Call): Present {
  const rows = await readRows(facts, call, call.evidence);
  return "error" in rows ? undefined : rows.value;
}
