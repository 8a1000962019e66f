import { LRUCache } from "lru-cache";
import { collectProblems } from "../config/compiler.js";
import { buildRulebook } from "../config/load.js";
import type { Bounds } from "../config/settings.js";
import { RUN_FACTS } from "../expr/facts.js";
import type { Call } from "../model/call.js";
import type { RuleHit } from "../model/receipt.js";
import type { ToolPolicy } from "../policy/access.js";
import type { Charge } from "../policy/rules.js";
import { computeVerdict, IRREVERSIBLE } from "../policy/verdict.js";
import type { Reader } from "../store/calls.js";
import { findRulebook } from "../store/rulebooks.js";
import { type OfflineResult, OfflineEvaluator, type Situation } from "./evaluate-offline.js";
import { Ledger } from "./ledger.js";
import { sentCall, storedHistory, storedSituation } from "./stored-call.js";

const RULEBOOKS_KEPT = 16;

export type Stance = { action: OfflineResult["action"]; rules: RuleHit[]; problems?: string[] };

/** `needs` says which facts are missing. */
export type Replayed = { was: Stance; now: Stance } | { was: Stance; needs: string[] };

/** Evaluates stored calls again, oldest first, and keeps the totals that their limits would have had. */
export class Replay {
  private readonly ledger = new Ledger();
  private readonly earlierEvaluators = new LRUCache<string, { evaluator?: OfflineEvaluator }>({ max: RULEBOOKS_KEPT });

  constructor(
    private readonly store: Reader,
    private readonly evaluator: OfflineEvaluator,
    private readonly bounds: Bounds,
  ) {}

  /** Undefined for a call that never came to a verdict of its own, such as a repeat or one that the schema refused. */
  async next(call: Call): Promise<Replayed | undefined> {
    if (call.judgedAt === undefined || call.repeatOf !== undefined) return undefined;
    const earlier = await this.earlierEvaluator(call.rulebook);
    const terms = earlier?.access(call.agent).terms(call.tool);
    const was = recorded(call, terms);
    if (!was) return undefined;
    if (call.undecryptable) return { was, needs: ["the secret_key that it was stored under"] };

    const stored = await storedSituation(this.store, call);
    const used = (charge: Charge): number => this.used(call, charge, terms);
    const evaluation = await this.evaluate(this.evaluator, call, { ...stored, used });
    const lacking = lackingOf(evaluation);
    const doubt = lacking.length > 0 ? lacking : await this.schemaDoubt(call, stored, earlier, was, evaluation);
    this.account(call, evaluation, doubt.length > 0 ? was : evaluation);
    return doubt.length > 0 ? { was, needs: doubt } : { was, now: stanceOf(evaluation) };
  }

  private async evaluate(evaluator: OfflineEvaluator, call: Call, situation: Situation): Promise<OfflineResult> {
    const evaluation = evaluator.evaluate(sentCall(call), situation);
    if (!("context" in evaluation) || !RUN_FACTS.some((name) => evaluation.context.facts.lacking.has(name)))
      return evaluation;
    const history = await storedHistory(this.store, call, this.bounds.history);
    return evaluator.evaluate(sentCall(call), { ...situation, facts: [...situation.facts, history] });
  }

  /** With no schema, a left-out argument reads as null and not as its default, which the old files would show too. */
  private async schemaDoubt(
    call: Call,
    stored: Situation,
    earlier: OfflineEvaluator | undefined,
    was: Stance,
    evaluation: OfflineResult,
  ): Promise<string[]> {
    if (
      !earlier ||
      !("context" in evaluation) ||
      evaluation.context.argsSchema ||
      sameStance(was, stanceOf(evaluation))
    )
      return [];
    const again = await this.evaluate(earlier, call, stored);
    const doubtful = "context" in again && !again.context.argsSchema && !sameStance(was, stanceOf(again));
    return doubtful ? ["the tool's schema (run `readback pin`)"] : [];
  }

  /** The recorded total is exact, concurrent and pruned calls included, for as long as nothing about it has changed. */
  private used(call: Call, charge: Charge, earlier: ToolPolicy | undefined): number {
    const total = call.usage?.[charge.key];
    const now = this.evaluator.access(call.agent).terms(call.tool);
    const stands =
      !this.ledger.hasDiverged(call.isolationKey, charge.key) && counting(earlier, charge) === counting(now, charge);
    return total !== undefined && stands ? total : this.ledger.used(call.isolationKey, charge, call.createdAt);
  }

  private account(call: Call, evaluation: OfflineResult, { action }: Pick<Stance, "action">): void {
    const charges = "assessment" in evaluation ? evaluation.assessment.charges : [];
    const stopped = ["denied", "held", "rejected"].includes(call.outcome);
    const counted = !stopped && call.outcome !== "failed" && call.resolution !== "not_applied";
    // A call that would be held is taken to get the answer that it really got.
    const counts = action === "allow" ? counted || stopped : (action === "hold" || action === "defer") && counted;
    if (counts) for (const charge of charges) this.ledger.spend(call.isolationKey, charge, call.createdAt);
    if (counts === counted) return;
    for (const key of [...Object.keys(call.usage ?? {}), ...charges.map((charge) => charge.key)]) {
      this.ledger.diverge(call.isolationKey, key);
    }
  }

  private async earlierEvaluator(hash: string): Promise<OfflineEvaluator | undefined> {
    if (hash === this.evaluator.rulebook.hash) return this.evaluator;
    if (!this.earlierEvaluators.has(hash)) {
      const sources = await findRulebook(this.store.db, hash);
      // Files that an older release took may not load any more.
      const rulebook = sources && collectProblems({ problems: [] }, () => buildRulebook(sources));
      this.earlierEvaluators.set(hash, {
        evaluator: rulebook && new OfflineEvaluator(rulebook, rulebook.pins, this.bounds.steps),
      });
    }
    return this.earlierEvaluators.get(hash)?.evaluator;
  }
}

/** The policies' own verdict, which in shadow mode is not what happened. Denials by a lock or a run's terms are not theirs. */
function recorded(call: Call, terms: ToolPolicy | undefined): Stance | undefined {
  // An undo is no call of the agent's, and is under neither its `allow` nor its limits.
  if (call.undoOf !== undefined) return undefined;
  const ids = terms && [...terms.rules.map(({ rule }) => rule.id), ...terms.limits.map(({ limit }) => limit.id)];
  const rules = call.rules.filter(({ id }) => ids?.includes(id) ?? id !== IRREVERSIBLE.rule);
  const { action } = computeVerdict({ hits: rules, charges: [] }, call.effect, {});
  const wentOn = (call.approval ?? call.deferredAt ?? call.sentAt) !== undefined || call.attempts.length > 0;
  return action === "deny" || wentOn ? { action, rules } : undefined;
}

function stanceOf(evaluation: OfflineResult): Stance {
  if ("hits" in evaluation) return { action: evaluation.action, rules: evaluation.hits };
  return { ...evaluation, rules: [] };
}

/** No fact can undo a real denial. */
function lackingOf(evaluation: OfflineResult): string[] {
  const settled = !("denials" in evaluation) || evaluation.denials.some(({ error }) => error === undefined);
  return settled ? [] : [...evaluation.context.facts.lacking];
}

export function sameStance(a: Stance, b: Stance): boolean {
  // A call that one rule denied was never checked against its limits, so further denials are not a difference.
  return a.action === b.action && (a.action === "deny" || firing(a).join() === firing(b).join());
}

/** The rules behind a stance, in a fixed order. Beside a denial, only other denials matter. */
export function firing({ action, rules }: Stance): string[] {
  const relevant = action === "deny" ? computeVerdict({ hits: rules, charges: [] }, "read", {}).denials : rules;
  return relevant.map(({ id, error }) => (error === undefined ? id : `${id} (error)`)).sort();
}

/** All that decides what a limit adds up. Its `max` and its `then` do not. */
function counting(terms: ToolPolicy | undefined, { hit }: Charge): string {
  const limits = terms?.limits.filter(({ limit }) => limit.id === hit.id) ?? [];
  return JSON.stringify(
    limits.map(({ policy, limit: { tools, when, sum, by, per } }) => [
      [...tools, ...(policy.for ?? [])].map(({ text }) => text),
      [when, sum, by, ...[...policy.names.lets.values()].map(({ body }) => body)].map((each) => each?.source),
      per,
    ]),
  );
}
