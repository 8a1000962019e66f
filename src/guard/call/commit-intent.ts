import { extended } from "../../base/extended.js";
import { sha256 } from "../../base/json.js";
import type { Call } from "../../model/call.js";
import type { Assessment } from "../../policy/rules.js";
import { computeVerdict, IRREVERSIBLE } from "../../policy/verdict.js";
import { saveCall } from "../../store/calls.js";
import { spend, spent } from "../../store/spends.js";
import type { Tx } from "../../store/transaction.js";
import { checkApproval, openHold } from "../approvals/request.js";
import type { GuardDeps } from "../deps.js";
import { auditCall } from "../lifecycle/audit.js";
import { LEASE_MS } from "../lifecycle/leases.js";
import { DROPPED, type Ending, type Work } from "./context.js";

/**
 * The last step before anything is sent, in one transaction: the limits are read and the verdict is given, and then
 * the call is held, or its shares and its approval are spent and its intent is written. Returns nothing in those two cases.
 */
export async function journal(deps: GuardDeps, work: Work, assessment: Assessment): Promise<Ending | undefined> {
  const step = await deps.store.write((tx) => gate(deps, tx, work, assessment));
  if (!("state" in step)) return step;
  work.call = step;
  return undefined;
}

async function gate(deps: GuardDeps, tx: Tx, work: Work, assessment: Assessment): Promise<Ending | Call> {
  const { call, approval, signal } = work;
  const shares = assessment.charges.map((charge) => ({
    ...charge,
    stored: sha256(`${call.isolationKey} ${charge.key}`),
  }));
  const usage: Record<string, number> = {};
  for (const { key, stored, windowMs } of shares) usage[key] = await spent(tx, stored, windowMs);
  const verdict = computeVerdict(assessment, call.effect, usage);
  const rules = [...verdict.hits];
  // This hold comes from no rule, so in shadow mode nothing else would show it.
  if (call.shadow && verdict.requirements.some(({ rule }) => rule === IRREVERSIBLE.rule))
    rules.push({ id: IRREVERSIBLE.rule, then: "hold", message: IRREVERSIBLE.message });
  const judged = { rules, ...(shares.length > 0 && { usage }) };

  if (verdict.action === "deny" && !call.shadow) return { outcome: "denied", ...judged };
  if (signal?.aborted || work.overdue) return DROPPED;
  const standing = approval ? await checkApproval(tx, work, approval, verdict.requirements) : "lacking";
  if (typeof standing === "object") return { ...standing, ...judged };
  if (verdict.action === "hold" && standing === "lacking" && !call.shadow) {
    return openHold(deps, tx, work, { ...call, ...judged }, verdict.requirements);
  }

  const intent: Call = extended(call, {
    state: "journaled",
    outcome: call.effect === "read" ? "failed" : "unknown",
    claims: { ...call.claims, tried: null },
    sentAt: tx.now,
    dueAt: tx.now + LEASE_MS,
    ...judged,
  });
  if (verdict.action === "deny" || (verdict.action === "hold" && standing === "lacking")) intent.claims.safe = false;
  if (!(await saveCall(tx, intent, call.owner ?? ""))) throw new Error("its lease had passed to another process");
  await spend(
    tx,
    call.id,
    shares.map(({ stored, amount }) => ({ key: stored, amount })),
  );
  auditCall(tx, "call.journaled", intent);
  return intent;
}
