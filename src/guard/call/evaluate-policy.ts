import { findLookup, lookupOfFact } from "../../config/lookup-names.js";
import type { Rulebook } from "../../config/rulebook.js";
import { Facts } from "../../expr/facts.js";
import { lookupsOf } from "../../expr/mentions.js";
import type { RuleHit } from "../../model/receipt.js";
import { type Assessment, evaluateRules } from "../../policy/rules.js";
import { computeVerdict } from "../../policy/verdict.js";
import { redactMessage } from "../facts/redactions.js";
import type { CallContext } from "./context.js";
import type { Draft, PolicyResult, StepResult } from "./step.js";

const NO_POLICY: PolicyResult = { assessment: { hits: [], charges: [] }, denied: false };

/** Evaluates the rules on live facts. What the limits have used is read later, with the intent. */
export async function evaluatePolicy(
  context: CallContext,
  { call }: Draft,
): Promise<StepResult & { policy: PolicyResult }> {
  const { access, rulebook, mode } = context;
  if (mode === "observe") return { policy: NO_POLICY };
  const known = new Facts();
  const found = await context.facts.evaluate((scope) => evaluateRules(access, call.tool, scope), {
    facts: known,
    cached: true,
  });
  const facts = known.size > 0 ? known.table() : {};
  const assessment =
    known.size > 0 ? redacted(found, (text) => redactMessage(text, facts, call.redact, access, rulebook)) : found;
  const denied = mode === "enforce" && computeVerdict(assessment, call.effect, {}).action === "deny";
  return {
    details: { judgedAt: context.facts.nowMs, facts: { ...call.facts, ...facts } },
    policy: { assessment, denied },
    freshFacts: Object.fromEntries(Object.entries(facts).filter(([key]) => neverCached(key, rulebook))),
  };
}

/** A read's rules are evaluated before its claim, since most reads need none. */
export async function evaluateRead(context: CallContext, draft: Draft): Promise<StepResult> {
  if (draft.call.effect !== "read") return {};
  const { details, policy } = await evaluatePolicy(context, draft);
  const rules = computeVerdict(policy.assessment, "read", {}).hits;
  return { details: { rules, ...details }, policy, stop: policy.denied ? { outcome: "denied" } : undefined };
}

/** A read that no hold or limit touches changes nothing, so it needs no claim and no journal. */
export function isPlainRead({ mode }: CallContext, { call, policy }: Draft): boolean {
  if (call.effect !== "read" || policy?.assessment.charges.length !== 0) return false;
  return mode !== "enforce" || computeVerdict(policy.assessment, "read", {}).action === "allow";
}

function redacted({ hits, charges }: Assessment, redact: (text: string) => string): Assessment {
  const clean = (hit: RuleHit): RuleHit => ({
    ...hit,
    ...(hit.message && { message: redact(hit.message) }),
    ...(hit.error && { error: redact(hit.error) }),
  });
  return { hits: hits.map(clean), charges: charges.map((charge) => ({ ...charge, hit: clean(charge.hit) })) };
}

function neverCached(factKey: string, rulebook: Rulebook): boolean {
  const found = findLookup(lookupOfFact(factKey), rulebook);
  if (!found || found.lookup.cacheMs !== undefined) return false;
  const { select, source } = found.lookup;
  const parts = source.kind === "sql" ? [] : (source.kind === "tool" ? source.args : source.path).expressions;
  return [...parts, ...(select ? [select] : [])].every((part) => lookupsOf(part, found.adapter.names).length === 0);
}
