import { Facts } from "../../expr/facts.js";
import { fieldsBelow } from "../../redaction/fields.js";
import { redactionsIn } from "../../redaction/lookups.js";
import { outOfScope, scopeOf } from "../../verify/may-change.js";
import { planChecks } from "../../verify/plan.js";
import { denial } from "../lifecycle/early-results.js";
import { type CallContext, checksOf } from "./context.js";
import type { Draft, StepResult } from "./step.js";

/** Reads the records that the write's checks name. */
export async function readBefore(context: CallContext, { call, policy, freshFacts }: Draft): Promise<StepResult> {
  if (call.effect === "read" || policy?.denied) return {};
  const { entry, names, facts } = checksOf(context, call);
  const known = new Facts(freshFacts);
  const planned = await facts.evaluate((scope) => planChecks(entry, names, scope), { facts: known });
  if ("error" in planned)
    return { stop: { outcome: "failed", why: `The record could not be read beforehand: ${planned.error}` } };

  const evidence = planned.value;
  const lookups = evidence.flatMap((each) => each.lookups);
  const redacted = redactionsIn(lookups, call.redact, context.access, context.rulebook);
  const parts = evidence.map(({ part }) => part).join(" ");
  const redact = [...new Set([...redacted, ...fieldsBelow(redacted, parts)])];
  return { details: { evidence, redact }, freshFacts: known.table() };
}

/** Keeps a write within its run's `may_change`. */
export async function checkRunScope(context: CallContext, { call, policy, freshFacts }: Draft): Promise<StepResult> {
  const mayChange = context.caller.run?.terms.mayChange;
  if (mayChange === undefined || call.effect === "read" || policy?.denied) return {};
  const { entry, names, facts } = checksOf(context, call);
  const permits = await facts.evaluate((scope) => scopeOf(mayChange, context.rulebook.names, scope), {
    facts: new Facts(freshFacts),
  });
  if ("error" in permits)
    return { stop: denial("run.may_change", "Could not evaluate the run's may_change.", permits.error) };
  const excess = outOfScope(permits.value, entry, names, call.evidence);
  return excess === undefined ? {} : { stop: denial("run.may_change", excess) };
}
