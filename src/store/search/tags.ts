import type { Call } from "../../model/call.js";
import { type Action, isSuccess, type Outcome } from "../../model/receipt.js";
import type { Run } from "../../model/run.js";

/** What a call or run is, beyond its columns. The overview counts each tag, and a list can be filtered by one. */
export type Tag = [metric: string, key: string];

export const CALL_KINDS = ["sent", "false_success", "prevented", "lost_reply"] as const;

const ruleKey = (id: string, then: string): string => `${then}:${id}`;

export function parseRuleKey(key: string): { id: string; then: Action } {
  const colon = key.indexOf(":");
  return { id: key.slice(colon + 1), then: key.slice(0, colon) as Action };
}

function mayHaveWritten(outcome: Outcome): boolean {
  return ["verified", "unverified", "mismatch", "unknown"].includes(outcome);
}

export function tagsOfCall(call: Call): Tag[] {
  if (call.repeatOf !== undefined) return mayHaveWritten(call.outcome) ? [["kind", "prevented"]] : [];
  const tags = call.rules.map(({ id, then, mode }): Tag => [mode ?? "rule", ruleKey(id, then)]);
  if (call.state !== "answered") return tags;
  // A call that the proxy refused has a class too, but no upstream gave it.
  if (call.attempts.length > 0 && call.class !== undefined && call.class !== "ok" && call.class !== "empty")
    tags.push(["error", call.class]);
  if (call.effect === "read") return tags;
  const foundNotApplied = call.resolution === "not_applied" && call.attempts.length > 0;
  if (mayHaveWritten(call.outcome) || foundNotApplied) tags.push(["kind", "sent"]);
  if ((call.outcome === "mismatch" || foundNotApplied) && call.delivery === "accepted")
    tags.push(["kind", "false_success"]);
  if (isSuccess(call.outcome) && call.delivery !== "accepted") tags.push(["kind", "lost_reply"]);
  return tags;
}

/** Counted like tags. A list finds them by their columns. */
export function columnsOfCall({ agent, tool, outcome }: Call, tags: readonly Tag[]): Tag[] {
  const columns: Tag[] = [["outcome", outcome]];
  if (tags.some(([metric, key]) => metric === "kind" && key === "sent"))
    columns.push(["write", JSON.stringify([agent.id, tool, outcome])]);
  return columns;
}

export function columnsOfRun({ verdict }: Run): Tag[] {
  return verdict ? [["run", verdict.passed ? "passed" : "failed"]] : [];
}
