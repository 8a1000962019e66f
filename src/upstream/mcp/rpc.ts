import { formatDuration } from "../../base/duration.js";
import type { HttpHeaders } from "../../base/http.js";
import { InFlight } from "../../base/in-flight.js";
import { isObject, type JsonObject } from "../../base/json.js";
import { messageOf } from "../../base/problem.js";
import type { Id } from "../../mcp/json-rpc.js";
import { type Failure, lost, neverLeft } from "../attempt.js";
import type { Attempt, RequestOptions } from "../connection.js";
import type { ConnectionDeps } from "../deps.js";
import { Callers, type Pending } from "./callers.js";
import { Countdown } from "./countdown.js";
import { requestHeaders } from "./headers.js";
import { decode, type Message } from "./message.js";
import { outputLog } from "./output-log.js";
import { answer } from "./questions.js";
import type { OpenTransport, Receiver, Transport } from "./transport.js";

export type RpcOptions = Omit<RequestOptions, "purpose">;

const MAX_OPEN_QUESTIONS = 256;

/** One link to an upstream. A request is written once and always ends in an Attempt, which says whether it left. */
export class Rpc implements Receiver {
  /** Set once the link takes no new request. */
  endReason: string | undefined;
  onEnd: (() => void) | undefined;
  onNotification: ((method: string, params: JsonObject) => void) | undefined;
  private readonly transport: Transport;
  private readonly pending = new InFlight<Id, Pending>();
  private readonly callers: Callers;
  private readonly logNoise: (line: string) => void;
  private openQuestions = 0;
  private dead = false;

  constructor(
    open: OpenTransport,
    private readonly upstream: { name: string; sampling: boolean },
    private readonly deps: ConnectionDeps,
  ) {
    this.callers = new Callers(this.pending, deps.clock);
    this.logNoise = outputLog(upstream.name, "upstream sent something that is not MCP; skipped", deps);
    this.transport = open(this);
  }

  request(
    id: Id,
    method: string,
    params: JsonObject,
    options: RpcOptions,
    paramHeaders?: HttpHeaders,
  ): Promise<Attempt> {
    const { timeoutMs, signal, peer } = options;
    if (this.endReason !== undefined) return Promise.resolve(neverLeft(this.endReason));
    if (signal?.aborted) return Promise.resolve(neverLeft("it was cancelled"));
    const sent = peer?.wantsProgress ? withProgressToken(params, id) : params;
    const body = JSON.stringify({ jsonrpc: "2.0", id, method, params: sent });
    const headers = { ...paramHeaders, ...requestHeaders(method, params) };
    const sending = this.transport.request(id, body, headers);

    const giveUp = (failure: Failure & { detail: string }): void => {
      const { left } = sending;
      pending.settle(left ? failure : neverLeft(failure.detail));
      sending.abort();
      if (!left || this.dead) return;
      this.callers.abandon(pending);
      // Revision 2026-07-28 cancels a request by closing its stream, where it has one.
      if (method === "initialize" || ("mcp-method" in headers && this.transport.streamPerRequest)) return;
      void this.notify("notifications/cancelled", { requestId: id, reason: failure.detail });
    };
    const cancel = (): void => giveUp({ end: "lost", detail: "it was cancelled" });
    const expire = (): void => giveUp({ end: "timed_out", detail: `no answer within ${formatDuration(timeoutMs)}` });

    let resolve: (attempt: Attempt) => void;
    const pending: Pending = {
      method,
      peer,
      countdown: new Countdown(this.deps.clock, timeoutMs, expire),
      ended: new Promise((settled) => (resolve = settled)),
      settle: (attempt) => {
        this.pending.delete(id);
        pending.countdown.stop();
        signal?.removeEventListener("abort", cancel);
        resolve(attempt.end === "lost" && !sending.left ? neverLeft(attempt.detail) : attempt);
        if (attempt.end === "lost") sending.abort();
      },
    };
    this.pending.set(id, pending);
    signal?.addEventListener("abort", cancel);
    return pending.ended;
  }

  initialized(version: string): Promise<void> {
    return this.transport.initialized?.(version) ?? this.notify("notifications/initialized");
  }

  private notify(method: string, params?: JsonObject): Promise<void> {
    return this.transport.post({ jsonrpc: "2.0", method, ...(params && { params }) });
  }

  /** Closes the link once the requests that are under way have ended. */
  async drain(): Promise<void> {
    const finite = this.pending.values().filter(({ method }) => method !== "subscriptions/listen");
    await Promise.all(finite.map(({ ended }) => ended));
    await this.close();
  }

  close(): Promise<void> {
    this.ended("the link was closed");
    return this.transport.close();
  }

  text(text: string, whole: boolean, via?: Id): void {
    const message = decode(text, whole, this.deps.bounds, (id) => !this.pending.get(id)?.method.endsWith("/list"));
    try {
      if (message.kind === "reply") this.replied(message, via);
      else if (message.kind === "request") void this.asked(message, via);
      else if (message.kind === "notification") this.notified(message.method, message.params, via);
      else if (whole && text.trim() !== "") this.logNoise(text);
    } catch (error) {
      this.deps.log.error({ upstream: this.upstream.name, error: messageOf(error) }, "could not relay a notification");
    }
  }

  awaits(id: Id): boolean {
    return this.pending.get(id) !== undefined;
  }

  failed(id: Id, failure: Failure): void {
    this.pending.get(id)?.settle(failure);
  }

  ended(reason: string, draining = false): void {
    if (this.dead) return;
    this.endReason = reason;
    this.dead = !draining;
    if (this.dead) for (const pending of this.pending.values()) pending.settle(lost(reason));
    this.onEnd?.();
  }

  private replied({ id, attempt }: Message & { kind: "reply" }, via: Id | undefined): void {
    // One request's stream cannot answer another, and only a failure may come with no id.
    if (via !== undefined && id !== undefined && id !== via) return;
    const owner = id ?? (attempt.end === "answered" ? undefined : via);
    if (owner !== undefined) this.pending.get(owner)?.settle(attempt);
  }

  private async asked({ id, method, params }: Message & { kind: "request" }, via: Id | undefined): Promise<void> {
    if (this.openQuestions >= MAX_OPEN_QUESTIONS) return;
    this.openQuestions += 1;
    const call = method === "ping" ? undefined : via === undefined ? await this.callers.asker() : this.pending.get(via);
    const answering = answer(method, params, call?.peer, this.upstream.sampling);
    const reply = await (call?.peer ? call.countdown.during(answering) : answering);
    if (!this.dead) await this.transport.post({ jsonrpc: "2.0", id, ...reply });
    this.openQuestions -= 1;
  }

  private notified(method: string, params: JsonObject, via: Id | undefined): void {
    if (method === "notifications/progress") {
      const peer = this.pending.get(Number(params.progressToken))?.peer;
      if (peer?.wantsProgress) peer.notify(method, params);
    } else if (method === "notifications/message" || method === "notifications/elicitation/complete") {
      if (via === undefined && this.callers.idle()) this.onNotification?.(method, params);
      else (via === undefined ? this.callers.only() : this.pending.get(via))?.peer?.notify(method, params);
    } else this.onNotification?.(method, params);
  }
}

function withProgressToken(params: JsonObject, progressToken: Id): JsonObject {
  return { ...params, _meta: { ...(isObject(params._meta) && params._meta), progressToken } };
}
