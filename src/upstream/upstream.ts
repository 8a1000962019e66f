import { type Clock, sleep } from "../base/clock.js";
import type { Json, JsonObject } from "../base/json.js";
import { CLIENT_ERROR, MISSING_CAPABILITY, type Peer, URL_ELICITATION_REQUIRED } from "../base/mcp.js";
import { messageOf } from "../base/problem.js";
import type { Random } from "../base/random.js";
import type { ErrorClass } from "../model/receipt.js";
import { lost, neverLeft } from "./attempt.js";
import { backoffMs } from "./backoff.js";
import { Breaker } from "./breaker.js";
import { type ClassifyContext, classify } from "./classify.js";
import { type Connection, hasRecords } from "./connection.js";
import {
  type Attempt,
  type CallOptions,
  hasTools,
  type Health,
  type Purpose,
  type RequestOptions,
} from "./provider.js";
import { RetryBudget } from "./retry-budget.js";
import { isAccepted, mayHaveApplied, type Sent, withAttempt } from "./sent.js";

export type { Delivery, Sent } from "./sent.js";

export interface UpstreamDeps {
  clock: Clock;
  random: Random;
  timeoutMs: number;
  secrets: readonly string[];
  maxSteps: number;
}

export interface SendOptions {
  /** The tool, or the lookup of a record source. */
  tool: string;
  adapter: ClassifyContext["adapter"];
  attempts: number;
  /** The deadline, which moves while a person is being asked. */
  untilMs: () => number;
  safeToResend: boolean;
  /** Asked before a write that is not safe to re-send is sent again after an HTTP 429. */
  nothingLanded?: (() => Promise<boolean>) | undefined;
  purpose: Purpose;
  signal?: AbortSignal | undefined;
  peer?: Peer | undefined;
}

export interface ToolCall extends SendOptions {
  args: JsonObject;
  meta?: JsonObject | undefined;
  keyArgument?: string | undefined;
  beforeCommit?: CallOptions["beforeCommit"];
}

type Send = (options: RequestOptions) => Promise<Attempt>;

const RETRY = { firstMs: 200, maxMs: 5000 };

/** One upstream: classifies its replies, and retries what is safe to retry within attempts, deadline and budget. */
export class Upstream {
  readonly name: string;
  private breaker = new Breaker();
  private budget = new RetryBudget();

  constructor(
    readonly connection: Connection,
    private readonly deps: UpstreamDeps,
    /** Set if the connection is one caller's own. What is read through it is cached for that caller alone. */
    public owner?: string,
  ) {
    this.name = connection.name;
  }

  get secrets(): readonly string[] {
    return this.deps.secrets;
  }

  health(): Health {
    const link = this.connection.health();
    return link.up ? this.breaker.health(this.deps.clock.now()) : link;
  }

  /** Puts the breaker and the retry budget back to new, for when the system behind the upstream has been reset. */
  forget(): void {
    this.breaker = new Breaker();
    this.budget = new RetryBudget();
  }

  /** Never rejects. */
  callTool(call: ToolCall): Promise<Sent> {
    const { connection } = this;
    const { tool, args, meta, keyArgument, beforeCommit } = call;
    return this.deliver(call, call.args, async (options) =>
      hasTools(connection)
        ? connection.call(tool, args, { ...options, meta, keyArgument, beforeCommit })
        : neverLeft("it has no tools"),
    );
  }

  /** Reads from a database or an HTTP API. Never rejects. */
  read(target: string, values: Json[], terms: SendOptions): Promise<Sent> {
    const { connection } = this;
    return this.deliver(terms, {}, async (options) =>
      hasRecords(connection) ? connection.read(target, values, options) : neverLeft("it has only tools"),
    );
  }

  private async deliver(terms: SendOptions, args: JsonObject, send: Send): Promise<Sent> {
    const { clock, timeoutMs, secrets, maxSteps } = this.deps;
    const { adapter, purpose, signal, peer } = terms;
    const call = { tool: `${this.name}.${terms.tool}`, args };
    for (let sent: Sent | undefined; ;) {
      const at = clock.now();
      const stopped = this.stop(terms, at);
      if (stopped) return sent ?? stopped;
      const options = { timeoutMs: Math.min(timeoutMs, terms.untilMs() - at), purpose, signal, peer };
      const attempt = await send(options).catch((error: unknown) => lost(messageOf(error)));
      const nowMs = clock.now();
      const classified = classify(attempt, { adapter, call, kind: this.connection.kind, nowMs, maxSteps });
      const kind = classified.class;
      sent = withAttempt(sent, attempt, { at, tookMs: nowMs - at, ...classified }, secrets);
      this.note(terms, attempt, kind);
      if (attempt.end === "rpc_error" && [MISSING_CAPABILITY, URL_ELICITATION_REQUIRED].includes(attempt.error.code))
        peer?.notify(CLIENT_ERROR, attempt.error);
      if (isAccepted(kind) || !(await this.readyToRetry(terms, attempt, sent))) return sent;
    }
  }

  /** Why no attempt may begin now, if that is so. */
  private stop({ tool, untilMs, purpose, signal }: SendOptions, nowMs: number): Sent | undefined {
    const unsent = (kind: ErrorClass, words: string): Sent => ({
      tries: [],
      class: kind,
      delivery: "never_left",
      words,
    });
    if (signal?.aborted) return unsent("unavailable", "it was cancelled");
    if (nowMs >= untilMs()) return unsent("timeout", "the deadline had passed");
    const retryAfterMs = purpose === "run_verdict" ? 0 : this.breaker.admit(tool, nowMs);
    return retryAfterMs > 0 ? { ...unsent("unavailable", this.breaker.reason(tool)), retryAfterMs } : undefined;
  }

  /** The reads that judge a run stay apart from the faults that the agent met, both ways. */
  private note({ tool, purpose, signal, safeToResend }: SendOptions, attempt: Attempt, kind: ErrorClass): void {
    if (purpose === "run_verdict" || signal?.aborted) return;
    const down = kind === "unavailable" || kind === "timeout" || (kind === "internal" && attempt.end === "http_error");
    if (down) this.breaker.failed(tool, this.deps.clock.now(), !safeToResend && attempt.end !== "never_left");
    else if (attempt.end !== "never_left") this.breaker.alive(tool);
    if (isAccepted(kind)) this.budget.earn();
  }

  /** Waits out the backoff if there is to be another attempt. */
  private async readyToRetry(terms: SendOptions, attempt: Attempt, sent: Sent): Promise<boolean> {
    const { clock, random } = this.deps;
    const allowed = canRetry(terms, attempt, sent.class);
    if (!allowed || sent.tries.length >= terms.attempts || terms.signal?.aborted) return false;
    const waitMs = (sent.retryAfterMs ?? 0) + backoffMs(RETRY, sent.tries.length, random);
    if (clock.now() + waitMs >= terms.untilMs()) return false;
    if (terms.purpose !== "run_verdict") {
      if (this.breaker.isOpen(terms.tool)) return false;
      if (attempt.end !== "never_left" && !this.budget.spend(clock.now())) return false;
    }
    await sleep(clock, waitMs, terms.signal);
    return allowed === true || allowed().catch(() => false);
  }
}

/** An error's wording never licenses re-sending what is not safe to re-send. A real 429 does, once a read shows nothing. */
function canRetry(terms: SendOptions, attempt: Attempt, kind: ErrorClass): boolean | SendOptions["nothingLanded"] {
  if ("unusable" in attempt) return false;
  if (attempt.end === "never_left") return true;
  if (terms.safeToResend && "renewable" in attempt) return true;
  if (terms.safeToResend) return kind === "rate_limited" || mayHaveApplied(kind);
  return kind === "rate_limited" && attempt.end === "http_error" && attempt.status === 429 && terms.nothingLanded;
}
