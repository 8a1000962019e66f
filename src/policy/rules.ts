import { basename } from "node:path";
import { formatDuration } from "../base/duration.js";
import { canonical, isObject, type Json, sha256 } from "../base/json.js";
import { nfcJson } from "../base/unicode.js";
import type { Limit, Policy, Rule } from "../config/rulebook.js";
import { condition, evaluate } from "../expr/evaluate.js";
import { renderText } from "../expr/template.js";
import type { Context, Evaluated } from "../expr/types.js";
import type { RuleHit } from "../model/receipt.js";
import type { Access } from "./access.js";

/** A call's share of a limit. `hit` applies if it does not fit. */
export type Charge = { key: string; amount: number; max: number; windowMs: number | undefined; hit: RuleHit };

/** The rules that a call matched and the limits that it counts against, before their usage is read. */
export type Assessment = { hits: RuleHit[]; charges: Charge[] };

export function evaluateRules(
  access: Pick<Access, "terms">,
  toolId: string,
  context: Context,
  only?: "enforced" | "shadow",
): Assessment {
  const { rules, limits } = access.terms(toolId);
  const skipped = ({ shadow }: Rule | Limit): boolean => only === (shadow ? "enforced" : "shadow");
  const hits: RuleHit[] = [];
  const charges: Charge[] = [];
  const isLifted = (): boolean => hits.some(({ then, mode, error }) => then === "auto_approve" && !mode && !error);
  for (const { policy, rule } of [
    ...rules.filter(({ rule }) => !rule.unless),
    ...rules.filter(({ rule }) => rule.unless),
  ]) {
    if (skipped(rule) || (rule.unless && isLifted())) continue;
    const seen = contextFor(rule, context);
    const matched = applies(rule, policy, seen);
    if ("error" in matched) hits.push(errored(rule, matched.error));
    else if (matched.value) hits.push(hitOf(rule, policy, seen));
  }
  for (const { policy, limit } of limits) {
    if (skipped(limit)) continue;
    const charge = chargeOf(limit, policy, context);
    if ("error" in charge) hits.push(errored(limit, charge.error));
    else if (charge.value) charges.push(charge.value);
  }
  return { hits, charges };
}

/** An agent with a shell can forge a hook's message, so none may lift a hold. A new context shares no `let`'s value. */
export function contextFor({ then }: Rule | Limit, context: Context): Context {
  return then === "auto_approve" ? { ...context, hidesHookMessages: true } : context;
}

function applies({ when }: Rule | Limit, { names }: Policy, context: Context): Evaluated<boolean> {
  return when ? condition(when, names, context) : { value: true };
}

function hitOf(
  { id, then, message, approvers, quorum, shadow }: Rule | Limit,
  { names }: Policy,
  context: Context,
): RuleHit {
  return {
    id,
    then,
    ...(shadow && { mode: "shadow" }),
    ...(message && { message: renderText(message, names, context) }),
    ...(then === "hold" && approvers && { approvers: [...approvers] }),
    ...(then === "hold" && quorum > 1 && { quorum }),
  };
}

/** Fails closed. A hold becomes a deny, because the approver could not be told what they are approving. */
function errored({ id, then, shadow }: Rule | Limit, error: string): RuleHit {
  return {
    id,
    then: then === "hold" || then === "confirm" || then === "defer" ? "deny" : then,
    message: `"${id}" could not be evaluated: ${error}`,
    error,
    ...(shadow && { mode: "shadow" }),
  };
}

function chargeOf(limit: Limit, policy: Policy, context: Context): Evaluated<Charge | undefined> {
  const counts = applies(limit, policy, context);
  if ("error" in counts) return counts;
  if (!counts.value) return { value: undefined };

  // Both are evaluated before either is looked at, so that their lookups are fetched together.
  const sum = limit.sum ? evaluate(limit.sum, policy.names, context) : { value: 1 };
  const by = limit.by ? evaluate(limit.by, policy.names, context) : { value: null };
  if ("error" in sum) return sum;
  if ("error" in by) return by;
  const amount = sum.value;
  if (typeof amount !== "number" || !Number.isFinite(amount)) return { error: "its `sum` is not a number" };
  if (amount < 0) return { error: "its `sum` is negative" };

  const { max, per } = limit;
  const windowMs = per === "run" ? undefined : per.windowMs;
  const run = per === "run" && isObject(context.vars.run) ? (context.vars.run.id ?? null) : null;
  const allowance = `${max}${limit.sum ? "" : max === 1 ? " call" : " calls"} per ${windowMs ? formatDuration(windowMs) : "run"}`;
  const hit = hitOf(limit, policy, context);
  hit.message ??= `This call would go over the limit "${limit.id}", which is ${allowance}.`;
  return { value: { key: keyOf(limit, policy, by.value, run), amount, max, windowMs, hit } };
}

/** It survives edits and a move to another folder. `by` may be long or secret, so only its digest is in it. */
function keyOf(limit: Limit, policy: Policy, by: Json, run: Json): string {
  // Customer 17 and customer "17" have one budget.
  const owner = typeof by === "number" ? String(by) : nfcJson(by);
  return `${limit.apart ? "shadow/" : ""}${basename(policy.file)}/${limit.id}/${sha256(canonical([owner, run])).slice(0, 32)}`;
}
