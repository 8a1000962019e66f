import type { Clock } from "../../base/clock.js";
import type { JsonObject } from "../../base/json.js";
import { messageOf } from "../../base/problem.js";
import type { Rulebook } from "../../config/rulebook.js";
import type { Settings } from "../../config/settings.js";
import { type Fact, Facts, type Need, NO_ROWS, withFacts } from "../../expr/facts.js";
import type { Context } from "../../expr/types.js";
import type { NewMessage } from "../../model/message.js";
import type { Identity } from "../../model/receipt.js";
import { actorVars, userOf } from "../../model/user.js";
import { pendingParser } from "../../sql/parser.js";
import type { Store } from "../../store/store.js";
import type { Purpose } from "../../upstream/connection.js";
import type { Lookups } from "../../upstream/lookups.js";
import { type Rehearser, rehearserOf } from "../../upstream/rehearser.js";
import type { CallBatch } from "../lifecycle/batch.js";
import { historyOf, type HistoryOptions } from "./history.js";
import { messagesOf } from "./messages.js";

export interface FactDeps {
  settings: Settings;
  store: Store;
  clock: Clock;
  lookups: Lookups;
  batch: CallBatch;
}

/** Whose expressions are evaluated, and how their facts are fetched. */
export interface FactScope {
  readonly rulebook: Rulebook;
  readonly agent: Identity;
  readonly user: Identity | undefined;
  readonly run: { id: string; subject: JsonObject; isolated: boolean };
  readonly call?: { tool: string; args: JsonObject; argsSchema: JsonObject | undefined };
  readonly history: Partial<Omit<HistoryOptions, "limit">>;
  /** A reply that has not been sent. It is the last of `messages`. */
  readonly draft?: NewMessage | undefined;
  readonly purpose: Purpose;
  /** When lookups must be over, on this process's clock. */
  readonly deadline: { readonly untilMs: number };
}

export interface EvaluateOptions {
  /** What is known already. What is fetched is added to it. */
  facts?: Facts;
  /** Lets lookups with `cache:` be answered from it. */
  cached?: boolean;
  /** `result` and `result_text`. */
  reply?: JsonObject | undefined;
}

/** Runs pure computations on live facts. All of them see one `now` and one history. */
export class FactLoader {
  readonly nowMs: number;
  private history: Promise<Fact> | undefined;
  private messages: Promise<Fact> | undefined;
  private outage = false;

  constructor(
    private readonly deps: FactDeps,
    readonly scope: FactScope,
  ) {
    this.nowMs = deps.settings.pinnedNowMs ?? deps.store.now();
  }

  /** Whether a lookup has failed in a way that may pass. */
  get sawOutage(): boolean {
    return this.outage;
  }

  get leftMs(): number {
    return this.scope.deadline.untilMs - this.deps.clock.now();
  }

  /** The database behind one of the built-in SQL tools. */
  databaseOf(tool: string): Rehearser | undefined {
    const upstream = this.deps.lookups.upstreams.get(tool.slice(0, tool.indexOf(".")), userOf(this.scope));
    return rehearserOf(upstream?.connection);
  }

  /** One with a new `now` and history, for after a wait in which other calls may have run. */
  renewed(): FactLoader {
    return new FactLoader(this.deps, this.scope);
  }

  evaluate<T>(
    compute: (context: Context) => T,
    { facts = new Facts(), cached, reply }: EvaluateOptions = {},
  ): Promise<T> {
    const loading = pendingParser();
    if (loading) return loading.then(() => this.evaluate(compute, { facts, cached, reply }));
    const { bounds } = this.deps.settings;
    const { run, call } = this.scope;
    const vars: JsonObject = actorVars(this.scope);
    vars.run = { id: run.id, subject: run.subject };
    if (call) [vars.tool, vars.args] = [call.tool, call.args];
    Object.assign(vars, reply);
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
    if (need === "history") return (this.history ??= this.readRun(historyOf));
    if (need === "messages") return (this.messages ??= this.readRun((...of) => messagesOf(...of, this.scope.draft)));
    const { rulebook, purpose, deadline, call } = this.scope;
    if (typeof need === "string") {
      const reads = call && !call.tool.endsWith(".execute") && this.databaseOf(call.tool);
      return Promise.resolve(reads ? NO_ROWS[need] : { error: `only a rehearsed SQL statement has "${need}"` });
    }
    return this.deps.lookups.fetch(need, {
      rulebook,
      caller: userOf(this.scope),
      purpose,
      fresh,
      nowMs: this.nowMs,
      untilMs: () => deadline.untilMs,
      onOutage: () => (this.outage = true),
    });
  }

  private async readRun(read: (store: Store, run: string, options: HistoryOptions) => Promise<Fact>): Promise<Fact> {
    const { batch, store, settings } = this.deps;
    if (!(await batch.flush())) return { error: "this run's latest calls could not be stored" };
    const options = { atMs: store.now(), ...this.scope.history, limit: settings.bounds.history };
    return read(store, this.scope.run.id, options).catch((error: unknown) => ({ error: messageOf(error) }));
  }
}
