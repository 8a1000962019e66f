import type { JsonObject } from "../base/json.js";
import type { Requirement } from "../model/approval.js";
import type { Finding, RuleHit } from "../model/receipt.js";
import { admitUndoArguments } from "../policy/arguments.js";
import { endStateFindings } from "../policy/end-state.js";
import type { Sighting } from "./coverage.js";
import { type OfflineResult, type OfflineEvaluator, rulingsOf, type Situation } from "./evaluate-offline.js";
import type { TestCase } from "./test-file.js";
import { planGivenUndo } from "./undo-offline.js";
import { classifyGivenReply, verifyGivenWrite } from "./verify-offline.js";

/** A case's result, in the terms of `expect`. */
export interface Observed {
  word: string;
  /** Rules that fired or failed. Those that are `decisive` are the reason for the verdict. */
  hits?: (Pick<RuleHit, "id" | "error"> & { decisive: boolean })[];
  messages?: string[];
  requirements?: Requirement[];
  findings?: Finding[];
  undo?: { call: string; args: JsonObject };
  lacking?: Iterable<string>;
  sightings?: Sighting[];
}

export function observe(evaluator: OfflineEvaluator, { kind, given }: TestCase): Observed {
  const { agent, user, subject, nowMs, facts, used, call = "", args, reply, after } = given;
  const run = { id: "run_test", subject };
  const situation: Situation = { agent, user, run, nowMs, facts, used: ({ hit }) => used.get(hit.id) ?? 0 };
  if (kind === "endState") return endState(evaluator, situation);
  if (kind === "verdict") return verdict(evaluator.evaluate({ tool: call, args }, situation), situation);

  const tool = evaluator.tool(call);
  if (!tool) return { word: "hidden" };
  // How a reply is classified should be testable without making up valid arguments.
  if (kind === "class") return { word: classifyGivenReply(tool, args, reply, evaluator.context(situation)).class };
  const described = evaluator.describe(tool, args, situation);
  if ("problems" in described) return { word: "invalid", messages: described.problems };
  const { lacking } = described.context.facts;
  if ("error" in described) return { word: "deny", messages: [described.error], lacking };
  if (kind === "effect" || described.effect === "read") return { word: described.effect, lacking };

  const written = verifyGivenWrite(tool, described.entry, described.context, { reply, after: [...facts, ...after] });
  if (kind === "undo") {
    const planned = planGivenUndo(tool, described.entry, written, described.context, [
      ...facts,
      ...after,
      ...given.since,
    ]);
    if ("why" in planned) return { word: "not_undoable", messages: [planned.why], ...planned };
    const target = evaluator.tool(planned.sends.call);
    const admitted = target
      ? admitUndoArguments(target, planned.sends.args)
      : { problems: [`There is no tool ${planned.sends.call}.`] };
    if ("problems" in admitted) return { word: "not_undoable", messages: admitted.problems };
    return { word: "undoable", undo: planned.sends, lacking: planned.lacking };
  }
  const messages = [written.error ?? [], ...written.findings.map(({ message }) => message ?? [])].flat();
  return { word: written.outcome, findings: written.findings, messages, lacking: written.lacking };
}

function verdict(evaluation: OfflineResult, situation: Situation): Observed {
  if (evaluation.action === "hidden") return { word: "hidden" };
  if (evaluation.action === "invalid") return { word: "invalid", messages: evaluation.problems };
  const { action, hits, denials, requirements, context } = evaluation;
  // Beside a real denial, a rule that fails changes nothing and the agent never hears of it.
  const overshadowed = denials.some(({ error }) => error === undefined);
  const shown = action === "deny" ? denials : action === "hold" ? requirements : hits;
  return {
    word: action,
    hits: hits.map(({ id, then, error }) => ({
      id,
      error,
      decisive: error === undefined ? then === (action === "allow" ? "warn" : action) : !overshadowed,
    })),
    messages: shown.flatMap(({ message }) => message ?? []),
    requirements,
    lacking: context.facts.lacking,
    sightings: rulingsOf(evaluation, situation)
      .filter(({ hit }) => hit?.error === undefined)
      .map(({ policy, item, hit }) => ({ policy, item, fired: hit !== undefined })),
  };
}

function endState(evaluator: OfflineEvaluator, situation: Situation): Observed {
  const context = evaluator.context(situation);
  const states = evaluator
    .access(situation.agent)
    .policies.flatMap((policy) =>
      policy.endState.map((item) => ({ policy, item, findings: endStateFindings([item], policy.names, context) })),
    );
  const findings = states.flatMap((state) => state.findings);
  return {
    word: findings.length > 0 ? "unmet" : "met",
    hits: findings.map(({ rule = "", error }) => ({ id: rule, error, decisive: true })),
    messages: findings.map(({ message }) => message),
    lacking: context.facts.lacking,
    sightings: states
      .filter((state) => state.findings.every(({ error }) => error === undefined))
      .map(({ policy, item, findings: own }) => ({ policy, item, fired: own.length > 0 })),
  };
}
