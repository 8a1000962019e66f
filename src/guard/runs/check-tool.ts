import type { ToolDefinition, ToolResult } from "../../base/mcp.js";
import type { Call } from "../../model/call.js";
import { RECEIPT_KEY } from "../../model/receipt.js";
import { CHECK_TOOL } from "../../policy/catalog.js";
import { withoutCredentials } from "../../redaction/secrets.js";
import { getRun } from "../../store/queries.js";
import type { GuardDeps } from "../deps.js";
import { agentFindings, type Audience, storedReceipt } from "../response/receipt.js";
import { textBlock } from "../response/result.js";
import { examine } from "./verdict.js";

export const CHECK_DEFINITION: ToolDefinition = {
  name: CHECK_TOOL,
  description:
    "Checks your work so far against the live system, and changes nothing. Call it before you say that the task is done, and put right whatever it finds.",
  inputSchema: { type: "object", properties: {} },
  annotations: { readOnlyHint: true },
};

/** Judges the agent's run as finishing would, and leaves it open. Sets the call's outcome. */
export async function checkRun(deps: GuardDeps, call: Call, audience: Audience): Promise<ToolResult> {
  const run = await getRun(deps.store.db, call.run);
  if (!run || !(await deps.recorder.flush())) throw new Error("the run could not be read from the store");
  const verdict = await examine(deps, { ...run, agent: call.agent }, "early", (write, found) =>
    agentFindings(write, found, audience),
  );
  // Only the words: an end state's `expected` and `actual` may come from records that the agent cannot read.
  const findings = verdict.findings.map(({ kind, rule, message }) => ({ kind, ...(rule && { rule }), message }));
  const text = verdict.passed
    ? "Passed. The live system shows everything that this task requires."
    : [
        "Not done yet. Do not report the task as done until this is put right:",
        ...findings.map(({ message }) => `- ${message}`),
      ].join("\n");
  Object.assign(call, { outcome: "ok", class: "ok" });
  const result = {
    content: [textBlock(text)],
    structuredContent: { passed: verdict.passed, findings },
    _meta: { [RECEIPT_KEY]: storedReceipt(call) },
  };
  return withoutCredentials(result, deps.settings.secrets);
}
