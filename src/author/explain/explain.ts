import { instant } from "../../base/clock.js";
import type { Json, JsonObject } from "../../base/json.js";
import type { Position } from "../../base/problem.js";
import type { FactTable } from "../../expr/facts.js";
import type { Context } from "../../expr/types.js";
import type { Requirement } from "../../model/approval.js";
import type { Action, Effect, Identity, Outcome, RuleHit } from "../../model/receipt.js";
import { userOf } from "../../model/user.js";
import { contextFor } from "../../policy/rules.js";
import type { Redactor } from "../../redaction/redactor.js";
import {
  type OfflineResult,
  type OfflineCall,
  type OfflineEvaluator,
  type Ruling,
  rulingsOf,
  type Situation,
} from "../evaluate-offline.js";
import { type Step, trace } from "./trace.js";

/** A call to explain, with all that its verdict rests on. */
export interface Inquiry {
  evaluator: OfflineEvaluator;
  call: OfflineCall;
  situation: Situation;
  /** For a stored call: knows the hidden values of its whole run, which a message may hold before any call does. */
  hiddenInMessages?: Redactor;
  /** For a stored call: its outcome at the time. */
  stored?: { id: string; outcome: Outcome; rules: RuleHit[]; why?: string | undefined; shadow: boolean };
}

export interface RuleExplanation {
  id: string;
  then: Action;
  at: Pick<Position, "file" | "line"> | undefined;
  result: "matched" | "not matched" | "error";
  message?: string | undefined;
  /** For a limit that counts this call. */
  limit?: { used: number; amount: number; max: number };
  when?: Step;
  sum?: Step;
  by?: Step;
}

export interface Explanation {
  tool: string;
  args: JsonObject;
  agent: Identity;
  user: Identity;
  now: string;
  stored?: Inquiry["stored"];
  /** `undecided` if a fact that the rules need is not known. */
  verdict: OfflineResult["action"] | "undecided";
  effect?: Effect;
  /** What the agent is told of a denial, or what a hold needs. */
  messages: string[];
  requirements: Requirement[];
  rules: RuleExplanation[];
  facts: FactTable;
  /** The run's earlier calls, if a policy reads them. */
  history?: Json;
  /** What rules see as `messages`. */
  conversation?: Json;
  lacking: string[];
}

export function explain({ evaluator, call, situation, stored }: Inquiry): Explanation {
  const { agent, nowMs } = situation;
  const evaluation = evaluator.evaluate(call, situation);
  const bare = {
    ...call,
    agent,
    user: userOf(situation),
    now: instant(nowMs),
    stored,
    requirements: [],
    rules: [],
    facts: {},
    lacking: [],
  };
  if (evaluation.action === "hidden") {
    const why = evaluator.tool(call.tool)
      ? `No policy for ${agent.id} allows ${call.tool}.`
      : `There is no tool ${call.tool}.`;
    return { ...bare, verdict: "hidden", messages: [why] };
  }
  if (evaluation.action === "invalid") return { ...bare, verdict: "invalid", messages: evaluation.problems };

  const { access, context, effect, denials, requirements } = evaluation;
  const lacking = [...context.facts.lacking];
  const history = access.readsHistory ? context.facts.get("history") : undefined;
  const said = access.readsHistory ? context.facts.get("messages") : undefined;
  return {
    ...bare,
    verdict: lacking.length > 0 ? "undecided" : evaluation.action,
    effect,
    messages: denials.map(({ message, error, id }) =>
      id === "adapter.when" ? `${message} ${error}` : (message ?? id),
    ),
    requirements,
    rules: rulingsOf(evaluation, situation).map((ruling) => explainRule(ruling, context, situation)),
    facts: context.facts.table(),
    history: history && "value" in history ? history.value : undefined,
    conversation: said && "value" in said ? said.value : undefined,
    lacking,
  };
}

/** The result comes from the functions that evaluate live calls, so an explanation cannot disagree with a verdict. */
function explainRule(
  { policy, item: rule, hit, charge }: Ruling,
  context: Context,
  situation: Situation,
): RuleExplanation {
  const when = rule.when && trace(rule.when, policy.names, contextFor(rule, context));
  const counted = "max" in rule && (when?.value ?? !when) === true ? rule : undefined;
  return {
    id: rule.id,
    then: rule.then,
    at: rule.at && { file: rule.at.file, line: rule.at.line },
    result: hit === undefined ? "not matched" : hit.error === undefined ? "matched" : "error",
    message: hit?.error ?? hit?.message,
    limit: charge && { used: situation.used(charge), amount: charge.amount, max: charge.max },
    when,
    sum: counted?.sum && trace(counted.sum, policy.names, context),
    by: counted?.by && trace(counted.by, policy.names, context),
  };
}
