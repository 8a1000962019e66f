import { findLookup, lookupOfFact } from "../../config/lookup-names.js";
import type { Rulebook } from "../../config/rulebook.js";
import { type Fact, Facts, type FactTable } from "../../expr/facts.js";
import { lookupsOf } from "../../expr/mentions.js";
import type { RuleHit } from "../../model/receipt.js";
import { type Assessment, evaluateRules } from "../../policy/rules.js";
import { computeVerdict } from "../../policy/verdict.js";
import { FactLoader } from "../facts/loader.js";
import { messageTexts } from "../facts/message-references.js";
import { redactMessage } from "../facts/redactions.js";
import { rowFacts } from "../facts/rows.js";
import type { CallContext } from "./context.js";
import { withoutQuotedMessages } from "./quoted-messages.js";
import type { Draft, PolicyResult, StepResult } from "./step.js";

const MAX_SHADOW_MS = 2000;
const NO_POLICY: PolicyResult = { assessment: { hits: [], charges: [] }, denied: false };

/** Evaluates the rules on live facts. What the limits have used is read later, with the intent. */
export async function evaluatePolicy(
  context: CallContext,
  { call }: Draft,
): Promise<StepResult & { policy: PolicyResult }> {
  const { access, rulebook, mode } = context;
  if (mode === "observe") return { policy: NO_POLICY };
  const known = new Facts(call.rehearsal && rowFacts(call));
  const binding = await context.facts.evaluate((scope) => evaluateRules(access, call.tool, scope, "enforced"), {
    facts: known,
    cached: true,
  });
  const own = known.size > 0 ? known.table() : {};
  const shadow = hasShadowRules(context, call.tool) ? await evaluateShadow(context, call.tool, own) : undefined;
  const read = shadow?.facts ?? own;
  const found = shadow
    ? { hits: [...binding.hits, ...shadow.hits], charges: [...binding.charges, ...shadow.charges] }
    : binding;
  const evaluated = {
    facts: read,
    assessment:
      read !== own || known.size > 0
        ? redacted(found, (text) => redactMessage(text, read, call.redact, access, rulebook))
        : found,
  };
  const texts = messageTexts(shadow?.messages ?? known.get("messages"));
  const { facts, assessment } =
    texts.length > 0 ? await withoutQuotedMessages(context, call, texts, evaluated) : evaluated;
  const denied = mode === "enforce" && computeVerdict(assessment, call.effect, {}).action === "deny";
  return {
    details: { judgedAt: context.facts.nowMs, facts: { ...call.facts, ...facts } },
    policy: { assessment, denied },
    freshFacts: Object.fromEntries(Object.entries(own).filter(([key]) => neverCached(key, rulebook))),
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

function hasShadowRules({ access }: CallContext, tool: string): boolean {
  const { rules, limits } = access.terms(tool);
  return rules.some(({ rule }) => rule.shadow) || limits.some(({ limit }) => limit.shadow);
}

/** With a lookup budget and a short deadline of its own, so that a rule on trial cannot make a call fail. */
async function evaluateShadow(
  { deps, facts, access, deadline }: CallContext,
  tool: string,
  known: FactTable,
): Promise<Assessment & { facts: FactTable; messages: Fact | undefined }> {
  const nowMs = deps.clock.now();
  const untilMs = nowMs + Math.min(MAX_SHADOW_MS, (deadline.untilMs - nowMs) / 10);
  // Apart from the breaker too, which the enforced rules and the agent's own calls share.
  const loader = new FactLoader(deps, { ...facts.scope, purpose: "run_verdict", deadline: { untilMs } });
  const all = new Facts(known);
  const found = await loader.evaluate((scope) => evaluateRules(access, tool, scope, "shadow"), {
    facts: all,
    cached: true,
  });
  return { ...found, facts: all.table(), messages: all.get("messages") };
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
