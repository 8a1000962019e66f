import { Refusal } from "../../base/refusal.js";
import type { Run, RunFinding, RunVerdict } from "../../model/run.js";
import { inFull, type Show } from "../../redaction/call.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { findCall } from "../../store/calls.js";
import { getRun } from "../../store/queries.js";
import type { GuardDeps } from "../deps.js";
import { agentFindings } from "../response/receipt.js";
import { computeRunVerdict, findingsOf } from "./verdict.js";

/** The verdict that finishing would give if `reply` were sent. The run stays open, and the reply is not stored. */
export async function checkReply(
  deps: GuardDeps,
  id: string,
  reply: string | undefined,
): Promise<RunVerdict & { feedback?: string }> {
  if (!(await deps.batch.flush())) throw new Error("the run's latest calls could not be stored");
  const run = await getRun(deps.store.db, id);
  if (!run) throw new Refusal("not_found", "There is no such run.");
  if (run.state !== "open") throw new Refusal("conflict", "This run has ended. Finish it to get its verdict.");
  const draft = reply === undefined ? undefined : ({ role: "assistant", text: reply } as const);
  const verdict = await computeRunVerdict(deps, run, "early", inFull, draft);
  const feedback = verdict.passed ? undefined : feedbackText(await linesForAgent(deps, run, verdict.findings));
  return maskSecrets({ ...verdict, feedback }, deps.settings.secrets);
}

export function feedbackText(lines: readonly string[]): string {
  return [
    "Readback checked your work against the live system, and it did not pass:",
    ...lines.map((line) => `- ${line}`),
    "Put this right, or tell the user plainly what is not done. Do not repeat a write that may have happened.",
  ].join("\n");
}

/** Shows a write's findings with no value that the run's agent could not have read itself. */
export function asAgentSees({ registry }: GuardDeps, { agent }: Run): Show {
  const audience = { access: registry.access({ agent }), rulebook: registry.rulebook };
  return (call, found) => agentFindings(call, found, audience);
}

/** The orchestrator's findings may quote records that the agent cannot read, so those about a record are worded anew. */
async function linesForAgent(deps: GuardDeps, run: Run, findings: readonly RunFinding[]): Promise<string[]> {
  const lines = new Set<string>();
  for (const { call: id, path, rule, message } of findings) {
    const call = id !== undefined && path !== undefined && (await findCall(deps.store, id));
    if (!call) lines.add(message);
    else if (rule !== undefined) lines.add(`${call.tool} changed ${path}, which is outside the run's scope.`);
    else for (const found of findingsOf(run, call, false, asAgentSees(deps, run))) lines.add(found.message);
  }
  return [...lines];
}
