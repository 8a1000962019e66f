import { didYouMean } from "../base/nearest.js";
import type { Problem } from "../base/problem.js";
import { matches } from "../config/pattern.js";
import type { Pattern, Policy, Rulebook } from "../config/rulebook.js";

const MAX_NAMES_SHOWN = 8;

export type NamedTool = { id: string; upstream: string; name: string; exposedAs?: string };

/** The tools that exist, as far as is known. */
export interface KnownTools {
  tools: readonly NamedTool[];
  /** Upstreams that have listed no tool yet, such as one that is down. */
  unlisted: readonly string[];
}

/**
 * The patterns of denies, holds, limits and redactions that match no tool. Such a pattern is taken for a misspelling,
 * which leaves the tool that was meant unguarded. `unguarded` has the upstreams that this tool could belong to.
 */
export function findUnknownTools(
  rulebook: Rulebook,
  { tools, unlisted }: KnownTools,
  ownTools: readonly string[],
): { problems: Problem[]; unguarded: Set<string> } {
  const upstreams = [...rulebook.adapters.keys()];
  const ids = [...tools.map(({ id }) => id), ...ownTools];
  const problems: Problem[] = [];
  const unguarded = new Set<string>();
  for (const { text, at } of rulebook.policies.flatMap((policy) => restrictedTools(policy, rulebook, tools))) {
    if (ids.some((id) => matches(text, id))) continue;
    const reached = upstreams.filter((upstream) => reaches(text, upstream));
    const listed = reached.filter((upstream) => !unlisted.includes(upstream));
    // It is checked again when its upstream joins, before any of that upstream's tools is served.
    if (reached.length > 0 && listed.length === 0) continue;
    for (const upstream of listed) unguarded.add(upstream);
    const severity = listed.length === reached.length ? "error" : "warning";
    problems.push({ severity, ...describeUnknownTool(text, tools, upstreams), at });
  }
  return { problems, unguarded };
}

/** Whether a pattern could match a tool of this upstream. */
export function reaches(pattern: string, upstream: string): boolean {
  const [fixed = ""] = pattern.split("*");
  return fixed.startsWith(`${upstream}.`) || (fixed !== pattern && upstream.startsWith(fixed));
}

export function describeUnknownTool(
  pattern: string,
  tools: readonly NamedTool[],
  upstreams: readonly string[],
): { message: string; hint: string } {
  const [upstream = "", name = ""] = pattern.split(/\.(.*)/);
  const renamed = tools.find((tool) => [tool.exposedAs, tool.name].includes(name || upstream));
  const exact = renamed && `did you mean "${renamed.id}"?`;
  if (!upstream.includes("*") && !upstreams.includes(upstream)) {
    const hint = exact ?? didYouMean(upstream, upstreams) ?? `the upstreams are ${upstreams.join(", ")}`;
    return { message: `there is no upstream "${upstream}"`, hint };
  }
  if (pattern === upstream && !pattern.includes("*")) {
    return { message: `"${pattern}" is an upstream, not a tool`, hint: `did you mean "${pattern}.*"?` };
  }
  const own = [...new Set(tools.filter((tool) => matches(upstream, tool.upstream)).map((tool) => tool.name))];
  const starred = name.endsWith("*") ? own.map((each) => each.replace(/(?<=[_-]).*/, "*")) : own;
  const shown = [...own.slice(0, MAX_NAMES_SHOWN), ...(own.length > MAX_NAMES_SHOWN ? ["…"] : [])];
  return {
    message: pattern.includes("*") ? `no tool matches ${pattern}` : `${upstream} has no tool "${name}"`,
    hint: exact ?? didYouMean(name, starred) ?? didYouMean(name, own) ?? `it has ${shown.join(", ") || "none"}`,
  };
}

/** A misspelt `allow`, `auto_approve` or `warn` lets nothing more through, so only `readback check` reports those. */
function restrictedTools(policy: Policy, rulebook: Rulebook, known: readonly NamedTool[]): Pattern[] {
  const rules = policy.rules.filter(({ then }) => then === "deny" || then === "hold" || then === "confirm");
  const redacted = policy.redact.flatMap(({ tools }) => tools);
  return [
    ...[...rules, ...policy.limits].flatMap(({ tools }) => tools),
    ...redacted.filter(({ text }) => !isResourceOrPrompt(text, rulebook, known)),
  ];
}

/** A redaction may also name a resource or a prompt, and those are not in the catalog. */
export function isResourceOrPrompt(pattern: string, rulebook: Rulebook, tools: readonly NamedTool[]): boolean {
  const reached = [...rulebook.adapters.keys()].filter((upstream) => reaches(pattern, upstream));
  const name = pattern.slice(pattern.indexOf(".") + 1);
  if (/[:/]/.test(name)) return reached.length > 0;
  const allowed = rulebook.policies.flatMap(({ prompts, resources }) => [...prompts, ...resources]);
  if (allowed.some(({ text }) => matches(pattern, text))) return reached.length > 0;
  // Under `prompts: [desk.*]` any name could be a prompt's, but one that is nearly a tool's is a misspelling.
  const toolNames = tools.filter(({ upstream }) => reached.includes(upstream)).map((tool) => tool.name);
  if (didYouMean(name, toolNames)) return false;
  const prompts = rulebook.policies.flatMap((policy) => policy.prompts);
  return reached.some((upstream) => prompts.some(({ text }) => matches(text, `${upstream}.${name}`)));
}
