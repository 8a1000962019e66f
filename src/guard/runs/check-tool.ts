import type { ToolDefinition, ToolResult } from "../../base/mcp.js";
import type { Call } from "../../model/call.js";
import { RECEIPT_KEY } from "../../model/receipt.js";
import { receiptOf } from "../../model/receipt-of.js";
import type { RunVerdict } from "../../model/run.js";
import { CHECK_TOOL } from "../../policy/catalog.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { getRun } from "../../store/queries.js";
import type { GuardDeps } from "../deps.js";
import { agentFindings, type Audience } from "../response/receipt.js";
import { textBlock } from "../response/result.js";
import { computeRunVerdict } from "./verdict.js";

export const CHECK_DEFINITION: ToolDefinition = {
  name: CHECK_TOOL,
  description:
    "Checks your work so far against the live system, and changes nothing. Call it before you say that the task is done, and put right whatever it finds.",
  inputSchema: { type: "object", properties: {} },
  annotations: { readOnlyHint: true },
};

/** The verdict that finishing the agent's run would give. The run stays open. */
export async function checkRun(deps: GuardDeps, call: Call, audience: Audience): Promise<RunVerdict> {
  const run = await getRun(deps.store.db, call.run);
  if (!run || !(await deps.batch.flush())) throw new Error("the run could not be read from the store");
  return computeRunVerdict(deps, { ...run, agent: call.agent }, "early", (write, found) =>
    agentFindings(write, found, audience),
  );
}

export function checkResult(call: Call, verdict: RunVerdict, credentials: readonly string[]): ToolResult {
  // Only the words: an end state's `expected` and `actual` may come from records that the agent cannot read.
  const findings = verdict.findings.map(({ kind, rule, message }) => ({ kind, ...(rule && { rule }), message }));
  const text = verdict.passed
    ? "Passed. The live system shows everything that this task requires."
    : [
        "Not done yet. Do not report the task as done until this is put right:",
        ...findings.map(({ message }) => `- ${message}`),
      ].join("\n");
  const result = {
    content: [textBlock(text)],
    structuredContent: { passed: verdict.passed, findings },
    _meta: { [RECEIPT_KEY]: receiptOf(call) },
  };
  return maskSecrets(result, credentials);
}
