import type { Call } from "../../model/call.js";
import { enforced, isSuccess } from "../../model/receipt.js";
import type { Run, RunFinding, RunVerdict } from "../../model/run.js";
import { redactCall } from "../../redaction/call.js";
import { callsOfRun } from "../../store/calls.js";
import { deferredCalls } from "../../store/deferred-calls.js";
import { describeFinding } from "../../verify/describe-finding.js";
import type { GuardDeps } from "../deps.js";
import { commit } from "../lifecycle/commit.js";
import { changesOf } from "./verdict.js";

export type SendDeferred = (id: string) => Promise<Call | undefined>;

/** The calls of a run that were ever deferred, in order. */
export async function everDeferred({ store }: GuardDeps, run: Run): Promise<string[]> {
  const ids: string[] = [];
  if (run.openedBy === null) return ids;
  for await (const { id, deferredAt } of callsOfRun(store, run.id, "writes"))
    if (deferredAt !== undefined) ids.push(id);
  return ids;
}

/**
 * Sends a run's deferred calls if its end state passed, and otherwise drops them. Returns the verdict with what became
 * of them. Begun again after a crash, it finds the answers of those that have one.
 */
export async function settleDeferred(
  deps: GuardDeps,
  run: Run,
  ids: readonly string[],
  checked: RunVerdict,
  send: SendDeferred,
): Promise<RunVerdict> {
  const failing = async (verdict: RunVerdict, why: string, ...findings: RunFinding[]): Promise<RunVerdict> => {
    await dropDeferred(deps, run.id, why);
    return { ...verdict, passed: false, findings: [...verdict.findings, ...findings] };
  };
  if (!checked.passed) return failing(checked, "Its run did not pass.");
  if (run.expired) {
    const message = "The run expired before it was finished, so its deferred calls were not sent.";
    return failing(checked, "Its run expired.", { kind: "deferred", message });
  }
  const verdict = { ...checked, changes: [...checked.changes] };
  for (const id of ids) {
    const call = await send(id);
    // With a call still running, the verdict has to wait for another try.
    if (call?.state !== "answered") throw new Error(`the deferred call ${id} has no answer yet`);
    verdict.changes.push(...changesOf(call, call));
    if (!isSuccess(call.outcome)) return failing(verdict, "An earlier deferred call did not succeed.", failureOf(call));
  }
  return verdict;
}

export function dropDeferred(deps: GuardDeps, run: string, why: string): Promise<void> {
  const result = { outcome: "rejected", reason: "withdrawn", why: `It was deferred, and never sent. ${why}` } as const;
  return deps.store.write(async (tx) => {
    for (const call of await deferredCalls(tx, run)) await commit(deps, tx, call, { type: "discarded", result });
  });
}

function failureOf(call: Call): RunFinding {
  const shown = redactCall(call);
  const [finding] = shown.findings(call.findings);
  const denial = shown.rules(enforced(call.rules)).find(({ then }) => then === "deny");
  const stale = call.reason === "stale" ? "What the approver saw has changed." : undefined;
  const detail = finding
    ? describeFinding(finding)
    : (denial?.message ?? shown.text(call.why ?? call.upstreamError ?? stale ?? ""));
  return {
    kind: "deferred",
    call: call.id,
    message: `${call.tool} was deferred, and ended ${call.outcome}. ${detail}`.trim(),
    ...(call.outcome === "unknown" && call.delivery === "accepted" && { unreadable: true }),
  };
}
