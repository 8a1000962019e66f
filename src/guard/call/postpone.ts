import type { Approval } from "../../model/approval.js";
import type { Call, EarlyResult } from "../../model/call.js";
import { enforced } from "../../model/receipt.js";
import { runToWaitIn } from "../../store/runs.js";
import type { GuardDeps } from "../deps.js";
import { commit } from "../lifecycle/commit.js";
import type { OutcomeEvent } from "../lifecycle/commit-outcome.js";
import { withDetails } from "../lifecycle/transition.js";
import type { CallContext } from "./context.js";

const MIN_DELAY_MS = 500;
const MAX_DELAY_MS = 5000;

/** Whether an outage is all that ends this call, with nothing sent. */
export function endsByOutage({ facts }: CallContext, call: Call, event: OutcomeEvent): boolean {
  if (event.type !== "stopped") return call.delivery === "never_left";
  const { class: kind } = event.result;
  return kind === "timeout" || kind === "unavailable" || (facts.sawOutage && isForWantOfFacts(event.result));
}

/**
 * Puts an approved call back to wait for its upstream. Undefined if it can wait no longer: its approval has expired, or
 * its run has finished.
 */
export function postpone(deps: GuardDeps, call: Call, approval: Approval): Promise<Call | undefined> {
  return deps.store.write(async (tx) => {
    const run = await runToWaitIn(tx, call);
    if (tx.now >= approval.expiresAt || run === undefined) return undefined;
    const waitedMs = tx.now - (approval.decidedAt ?? tx.now);
    const delayMs = Math.min(MAX_DELAY_MS, Math.max(MIN_DELAY_MS, waitedMs / 4));
    return commit(deps, tx, withDetails(call, { run }), { type: "postponed", untilMs: Math.ceil(tx.now + delayMs) });
  });
}

function isForWantOfFacts({ outcome, rules = [] }: EarlyResult): boolean {
  const denials = enforced(rules).filter(({ then }) => then === "deny");
  return outcome === "failed" || (denials.length > 0 && denials.every(({ error }) => error !== undefined));
}
