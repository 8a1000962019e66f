import { INVALID_PARAMS } from "@modelcontextprotocol/server";
import type { Clock } from "../../base/clock.js";
import { canonical, isObject, type Json, type JsonObject, sha256 } from "../../base/json.js";
import { systemRandom } from "../../base/random.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { Conversation, type UpstreamRequest } from "./conversation.js";
import { ClientPeer, type Exchange, supportsRequest } from "./peer.js";
import { CLIENT_GONE, RpcFailure } from "./rpc.js";
import { ownerOf } from "./session.js";

const ANSWER_TIMEOUT_MS = 10 * 60_000;
const CONTINUABLE = ["tools/call", "resources/read", "prompts/get"];

type Waiting = { conversation: Conversation; subject: string; stopTimer: () => void };

/**
 * Runs the requests during which an upstream may ask the client something. A legacy client is sent the question.
 * A modern one is answered `input_required`, and replies by sending its request again; the call keeps running meanwhile,
 * and the new request is attached to it, so nothing starts twice.
 */
export class Conversations {
  readonly #waiting = new Map<Json, Waiting>();
  /** The questions that legacy clients have yet to answer, each with a way to withdraw it. */
  readonly #asked = new Map<AbortController, Exchange>();
  #closed = false;

  constructor(
    private readonly clock: Clock,
    private readonly secrets: readonly string[],
  ) {}

  /** Calls that are waiting for their client to come back. */
  get waiting(): number {
    return this.#waiting.size;
  }

  async run(exchange: Exchange, work: UpstreamRequest): Promise<JsonObject> {
    if (isContinuation(exchange)) return this.#turn(this.#resume(exchange), exchange);
    const redact = (params: JsonObject): JsonObject => maskSecrets(work.redact(params), this.secrets);
    if (exchange.modern && supportsRequest(exchange.profile)) {
      return this.#turn(new Conversation(exchange, { ...work, redact }), exchange);
    }
    const peer: ClientPeer = new ClientPeer(exchange, redact, (method, params) =>
      this.#send(peer.exchange, method, params),
    );
    try {
      return await work.run(peer, exchange.signal);
    } finally {
      peer.exchange = undefined;
      for (const [question, during] of this.#asked) if (during === exchange) question.abort();
    }
  }

  /** No answer can arrive any more, so the upstreams are told that there is none. */
  close(): void {
    this.#closed = true;
    for (const state of this.#waiting.keys()) this.#take(state)?.abandon();
    for (const question of this.#asked.keys()) question.abort();
  }

  async #send(exchange: Exchange | undefined, method: string, params: JsonObject): Promise<JsonObject> {
    if (!exchange || this.#closed) throw CLIENT_GONE;
    const { link, signal } = exchange;
    const id = systemRandom.hex();
    // Only the legacy revisions give a URL elicitation an id, and they require it.
    const request = { id, method, params: params.mode === "url" ? { elicitationId: id, ...params } : params };
    const question = new AbortController();
    const stopTimer = this.clock.after(ANSWER_TIMEOUT_MS, () => question.abort());
    this.#asked.set(question, exchange);
    try {
      return await link.session.ask(link.outlet, request, AbortSignal.any([signal, question.signal]));
    } finally {
      stopTimer();
      this.#asked.delete(question);
    }
  }

  async #turn(conversation: Conversation, exchange: Exchange): Promise<JsonObject> {
    const result = await conversation.turn(exchange);
    if (result) return result;
    const requestState = systemRandom.hex();
    const stopTimer = this.clock.after(this.#closed ? 0 : ANSWER_TIMEOUT_MS, () => this.#take(requestState)?.abandon());
    this.#waiting.set(requestState, { conversation, subject: subjectOf(exchange), stopTimer });
    return { resultType: "input_required", inputRequests: conversation.inputRequests(), requestState };
  }

  #resume(exchange: Exchange): Conversation {
    const { requestState = null, inputResponses } = exchange.request.params;
    const conversation = this.#waiting.get(requestState)?.subject === subjectOf(exchange) && this.#take(requestState);
    if (!conversation) {
      const why = "This requestState is unknown, used or expired, or it belongs to another request.";
      throw new RpcFailure(INVALID_PARAMS, `${why} Repeat the request without it.`);
    }
    if (isObject(inputResponses)) conversation.answer(inputResponses);
    return conversation;
  }

  #take(state: Json): Conversation | undefined {
    const waiting = this.#waiting.get(state);
    this.#waiting.delete(state);
    waiting?.stopTimer();
    return waiting?.conversation;
  }
}

export function isContinuation({ modern, request }: Exchange): boolean {
  return modern && request.params.requestState !== undefined && CONTINUABLE.includes(request.method);
}

/** A continuation has to come from the same caller and ask for the same thing. */
function subjectOf({ link, request: { method, params } }: Exchange): string {
  return sha256(canonical([ownerOf(link.caller), method, params.name ?? params.uri ?? null, params.arguments ?? {}]));
}
