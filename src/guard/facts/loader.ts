import type { Json, JsonObject } from "../../base/json.js";
import { messageOf } from "../../base/problem.js";
import type { Rulebook } from "../../config/rulebook.js";
import { type Fact, Facts, type Need, withFacts } from "../../expr/facts.js";
import type { Context } from "../../expr/types.js";
import type { Identity } from "../../model/receipt.js";
import type { Purpose } from "../../upstream/connection.js";
import type { GuardDeps } from "../deps.js";
import { historyOf, type HistoryOptions } from "./history.js";

/** Whose expressions are evaluated, and how their facts are fetched. */
export interface Standpoint {
  rulebook: Rulebook;
  agent: Identity;
  run: { id: string; subject: JsonObject; isolated: boolean };
  call?: { tool: string; args: JsonObject; argsSchema: JsonObject | undefined };
  history: Omit<HistoryOptions, "limit">;
  purpose: Purpose;
  /** When lookups must be over, on this process's clock. */
  untilMs: number;
}

export interface ReadOptions {
  /** What is known already. What is fetched is added to it. */
  facts?: Facts;
  /** Lets lookups with `cache:` be answered from it. */
  cached?: boolean;
  result?: Json | undefined;
}

/** Runs pure computations on live facts. All of them see one `now` and one history. */
export class Reading {
  nowMs = 0;
  private history: Promise<Fact> | undefined;

  constructor(
    private readonly deps: GuardDeps,
    readonly from: Standpoint,
  ) {
    this.renew();
  }

  /** Takes a new `now` and history, after a wait in which other calls may have run. */
  renew(): void {
    this.nowMs = this.deps.settings.pinnedNowMs ?? this.deps.store.now();
    this.history = undefined;
  }

  with<T>(compute: (context: Context) => T, { facts = new Facts(), cached, result }: ReadOptions = {}): Promise<T> {
    const { bounds } = this.deps.settings;
    const { agent, run, call } = this.from;
    const vars: JsonObject = {
      agent: { id: agent.id, roles: [...agent.roles] },
      run: { id: run.id, subject: run.subject },
    };
    if (call) [vars.tool, vars.args] = [call.tool, call.args];
    if (result !== undefined) vars.result = result;
    const context = { vars, facts, nowMs: this.nowMs, argsSchema: call?.argsSchema, maxSteps: bounds.steps };
    // An isolated run's backend has been reset, so nothing cached is true of it.
    const fresh = !cached || run.isolated;
    return withFacts(
      facts,
      (need) => this.fetch(need, fresh),
      bounds.lookups,
      () => compute(context),
    );
  }

  private fetch(need: Need, fresh: boolean): Promise<Fact> {
    if (need === "history") return (this.history ??= this.readHistory());
    const { rulebook, purpose } = this.from;
    return this.deps.lookups.fetch(need, {
      rulebook,
      purpose,
      fresh,
      nowMs: this.nowMs,
      untilMs: () => this.from.untilMs,
    });
  }

  private async readHistory(): Promise<Fact> {
    const { recorder, store, settings } = this.deps;
    if (!(await recorder.flush())) return { error: "this run's latest calls could not be stored" };
    const options = { ...this.from.history, limit: settings.bounds.history };
    return historyOf(store, this.from.run.id, options).catch((error: unknown) => ({ error: messageOf(error) }));
  }
}
