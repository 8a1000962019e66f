import type { Json, JsonObject } from "../base/json.js";
import type { ToolResult } from "../base/mcp.js";
import type { ToolEntry } from "../config/rulebook.js";
import type { FactTable } from "../expr/facts.js";
import type { Context } from "../expr/types.js";
import { outcomeOf } from "../guard/lifecycle/outcome.js";
import type { Evidence } from "../model/evidence.js";
import type { Finding, Outcome } from "../model/receipt.js";
import type { CatalogTool } from "../policy/catalog.js";
import { lost } from "../upstream/attempt.js";
import { classify } from "../upstream/classify.js";
import type { Attempt } from "../upstream/connection.js";
import { replyVars } from "../upstream/result-readings.js";
import { type Sent, withAttempt } from "../upstream/sent.js";
import { lockKeys } from "../verify/locks.js";
import { planChecks } from "../verify/plan.js";
import { verifyWrite } from "../verify/verify-write.js";
import type { OfflineContext } from "./evaluate-offline.js";
import { GivenFacts } from "./given-facts.js";
import type { Reply } from "./test-schema.js";

export interface Written {
  outcome: Outcome;
  findings: Finding[];
  error?: string | undefined;
  /** Facts that were asked for and not given. */
  lacking: string[];
  /** For its undo: whether it is out of doubt, what was read, and what its checks saw. */
  settled?: boolean;
  evidence?: Evidence[];
  vars?: JsonObject;
}

/** How the proxy classifies one attempt that ends in `reply`. */
export function classifyGivenReply(
  { id, adapter }: CatalogTool,
  args: JsonObject,
  reply: Reply | undefined,
  { nowMs, maxSteps }: Context,
): Sent {
  const attempt = attemptOf(reply ?? { result: "" });
  const classified = classify(attempt, { adapter, call: { tool: id, args }, kind: "mcp", nowMs, maxSteps });
  return withAttempt(undefined, attempt, { at: nowMs, tookMs: 0, ...classified }, []);
}

/** Reads before on the context's facts, takes `reply` as the upstream's answer, and reads back on `after`. */
export function verifyGivenWrite(
  tool: CatalogTool,
  entry: ToolEntry,
  context: OfflineContext,
  { reply, after }: { reply: Reply | undefined; after: readonly FactTable[] },
): Written {
  const { adapter } = tool;
  // A case is one call, which waits for no other: it need not give the facts that only its lock reads.
  const forLock = context.facts.copy();
  const locks = lockKeys(entry, adapter.names, { ...context, facts: forLock });
  const planned = "error" in locks && forLock.lacking.size === 0 ? locks : planChecks(entry, adapter.names, context);
  const lacking = [...context.facts.lacking];
  if ("error" in planned) return { outcome: "failed", findings: [], error: planned.error, lacking };

  const sent = classifyGivenReply(tool, context.vars.args as JsonObject, reply, context);
  const vars = {
    ...context.vars,
    ...(sent.delivery === "accepted" && sent.reply && replyVars(sent.reply, entry, adapter.names)),
  };
  const facts = new GivenFacts(after);
  const verification = verifyWrite(entry, adapter.names, { ...context, vars, facts }, planned.value);
  const { outcome, unsettled } = outcomeOf({ ...sent, idempotent: entry.idempotent }, verification);
  const findings = outcome === "mismatch" ? verification.findings : [];
  const settled = !unsettled && outcome !== "unknown";
  return {
    outcome,
    findings,
    settled,
    evidence: verification.evidence,
    vars,
    error: verification.error,
    lacking: [...lacking, ...facts.lacking],
  };
}

function attemptOf(reply: Reply): Attempt {
  if (reply === "lost") return lost("the connection closed");
  if (reply.rpc_error) return { end: "rpc_error", error: reply.rpc_error };
  if (reply.http_error) return { end: "http_error", ...reply.http_error };
  if (reply.error !== undefined) return { end: "answered", result: { ...asResult(reply.error), isError: true } };
  return { end: "answered", result: asResult(reply.result ?? null) };
}

function asResult(value: Json): ToolResult {
  return { content: [{ type: "text", text: typeof value === "string" ? value : JSON.stringify(value) }] };
}
