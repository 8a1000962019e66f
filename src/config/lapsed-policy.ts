import { isObject } from "../base/json.js";
import { didYouMean } from "../base/nearest.js";
import type { Problem } from "../base/problem.js";
import { agentsOf } from "./agents.js";
import type { Document } from "./document.js";
import { matches } from "./pattern.js";
import type { Policy } from "./rulebook.js";
import type { Settings } from "./settings.js";

/** Mistakes that leave a policy valid, but with none of its rules in force. */
export function checkPolicyApplies(settings: Settings, policy: Policy, document: Document): Problem[] {
  return [...checkNotEmpty(policy, document), ...checkAudience(settings, policy)];
}

/** A failed template or a full disk empties a file. `allow: []` is no accident: it is how all access is withdrawn. */
function checkNotEmpty(policy: Policy, { value }: Document): Problem[] {
  const { file, allow, resources, prompts, rules, limits, endState, redact } = policy;
  if ([allow, resources, prompts, rules, limits, endState, redact].some(({ length }) => length > 0)) return [];
  if (isObject(value) && Array.isArray(value.allow)) return [];
  const hint = 'restore its content or remove it; for a policy that allows nothing, write "allow: []"';
  return [{ severity: "error", message: "this policy is empty", hint, at: { file, line: 1, column: 1 } }];
}

/**
 * A misspelt `for` lifts the policy's restrictions from the agent that was meant. A name that is nothing like a known
 * one may be for another deployment, and a JWT can bring any name or role.
 */
function checkAudience(settings: Settings, { for: audience = [], rules, limits, endState, redact }: Policy): Problem[] {
  const stops = rules.filter(({ then }) => then === "deny" || then === "hold" || then === "confirm");
  if (settings.jwt || [stops, limits, endState, redact].every(({ length }) => length === 0)) return [];
  const agents = agentsOf(settings).flatMap(({ id, roles }) => [id, ...roles]);
  const everyone = [...settings.identities.values()].flatMap(({ id, roles }) => [id, ...roles]);
  return audience.flatMap(({ text, at }) => {
    if ([...agents, ...everyone].some((label) => matches(text, label))) return [];
    const hint = didYouMean(text, agents);
    return hint ? [{ severity: "error", message: `no agent has the name or role "${text}"`, hint, at }] : [];
  });
}
