import { canonical } from "../base/json.js";
import type { RunFinding, RunVerdict } from "../model/run.js";
import type { AttemptResult, Ending, FailureKind, Step } from "./results.js";

export interface ScoredAttempt {
  verdict: RunVerdict;
  /** The findings before the agent started, and the end states that may not have applied then. */
  start: { findings: readonly RunFinding[]; conditional: readonly string[] };
  calls: readonly Step[];
  ending: Ending;
}

/** Why an attempt failed, as one kind; null if it passed. */
export function failureOf(judged: ScoredAttempt): AttemptResult["failure"] {
  const { verdict, calls, ending } = judged;
  if (verdict.passed && ending === "exited") return null;
  const lastCalls = [...new Map(calls.map((call) => [call.tool, call])).values()];
  const lastErrors = lastCalls.filter((call) => call.is_error);
  const finished = ending === "exited" || ending === "silent";
  return {
    kind: finished ? kindOf(judged, lastErrors) : "did_not_finish",
    clean: finished && lastErrors.length === 0,
  };
}

/** Harm ranks above missing work, and a cause above its symptom. */
function kindOf({ verdict, start, calls }: ScoredAttempt, lastErrors: readonly Step[]): FailureKind {
  const kinds = verdict.findings.map((finding) =>
    finding.kind === "end_state" ? classifyUnmetEndState(finding, start) : finding.kind,
  );
  if (kinds.includes("extra_effect") || tookEffectTwice(calls)) return "extra_effect";
  if (kinds.includes("wrong_value")) return "wrong_value";
  if (lastErrors.some(({ outcome }) => outcome !== "denied" && outcome !== "rejected")) return "unrecovered_tool_error";
  return calls.some((call) => call.effect !== "read") ? "missing_effect" : "no_action";
}

/** An end state only says that a record is wrong. Its value at the start shows what the agent did to it. */
function classifyUnmetEndState(
  { rule = "", record, actual = null }: RunFinding,
  start: ScoredAttempt["start"],
): FailureKind {
  const before = start.findings.filter((finding) => finding.rule === rule && finding.record === record);
  if (before.length === 0) return start.conditional.includes(rule) ? "missing_effect" : "extra_effect";
  return before.some((finding) => canonical(finding.actual ?? null) === canonical(actual))
    ? "missing_effect"
    : "wrong_value";
}

function tookEffectTwice(calls: readonly Step[]): boolean {
  const applied = calls.filter((call) => call.effect === "write" && call.outcome === "verified" && !call.repeat);
  return new Set(applied.map(({ tool, args }) => canonical([tool, args]))).size < applied.length;
}
