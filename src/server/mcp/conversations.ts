import { INVALID_PARAMS } from "@modelcontextprotocol/server";
import type { Clock } from "../../base/clock.js";
import { canonical, isObject, type Json, type JsonObject, sha256 } from "../../base/json.js";
import type { Peer } from "../../base/mcp.js";
import { systemRandom } from "../../base/random.js";
import { ClientPeer, type Exchange, takesQuestions } from "./peer.js";
import { REFUSED, RpcFailure } from "./rpc.js";
import { ownerOf } from "./session.js";

const ANSWER_WITHIN_MS = 10 * 60_000;
const CONTINUABLE = ["tools/call", "resources/read", "prompts/get"];
const GONE = "The client is no longer there to answer.";

/** A request to an upstream, during which the upstream may talk to the client. */
export interface Work {
  run(peer: Peer, signal: AbortSignal): Promise<JsonObject>;
  /** Applied to its progress and log messages. */
  redact: (params: JsonObject) => JsonObject;
}

type Question = { request: JsonObject; resolve: (answer: JsonObject) => void; reject: (error: Error) => void };
type Waiting = { conversation: Conversation; subject: string; stopTimer: () => void };

/**
 * A modern client is asked by answering `input_required`, and answers by sending its request again.
 * The call keeps running meanwhile, and the new request is attached to it, so nothing starts twice.
 */
export class Conversations {
  readonly #waiting = new Map<Json, Waiting>();

  constructor(private readonly clock: Clock) {}

  /** Calls that are waiting for their client to come back. */
  get waiting(): number {
    return this.#waiting.size;
  }

  async hold(exchange: Exchange, work: Work): Promise<JsonObject> {
    if (isContinuation(exchange)) return this.#turn(this.#resume(exchange), exchange);
    if (exchange.modern && takesQuestions(exchange.profile))
      return this.#turn(new Conversation(exchange, work), exchange);
    const peer = new ClientPeer(exchange, work.redact);
    try {
      return await work.run(peer, exchange.signal);
    } finally {
      peer.end();
    }
  }

  close(): void {
    for (const state of this.#waiting.keys()) this.#take(state)?.abandon();
  }

  async #turn(conversation: Conversation, exchange: Exchange): Promise<JsonObject> {
    const result = await conversation.turn(exchange);
    if (result) return result;
    const requestState = systemRandom.hex();
    const stopTimer = this.clock.after(ANSWER_WITHIN_MS, () => this.#take(requestState)?.abandon());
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

class Conversation {
  readonly #controller = new AbortController();
  readonly #questions = new Map<string, Question>();
  readonly #peer: ClientPeer;
  readonly #result: Promise<JsonObject>;
  #asked = 0;
  #ended = false;
  #onQuestion: (() => void) | undefined;

  constructor(first: Exchange, work: Work) {
    this.#peer = new ClientPeer(first, work.redact, (method, params) => this.#ask({ method, params }));
    this.#result = work.run(this.#peer, this.#controller.signal);
    const end = (): void => this.#end();
    void this.#result.then(end, end);
  }

  /** The call's result, or undefined as soon as there is a question for the client. */
  async turn(exchange: Exchange): Promise<JsonObject | undefined> {
    if (this.#questions.size > 0) return this.#pause();
    const abandon = (): void => this.abandon();
    exchange.signal.addEventListener("abort", abandon);
    this.#peer.exchange = exchange;
    try {
      await Promise.race([this.#result, new Promise<void>((resolve) => (this.#onQuestion = resolve))]);
      return this.#questions.size > 0 ? undefined : await this.#result;
    } finally {
      exchange.signal.removeEventListener("abort", abandon);
      this.#pause();
    }
  }

  inputRequests(): JsonObject {
    return Object.fromEntries([...this.#questions].map(([key, { request }]) => [key, request]));
  }

  /** A question that is left out is asked again. */
  answer(responses: JsonObject): void {
    for (const [key, question] of this.#questions) {
      const response = responses[key];
      if (!isObject(response)) continue;
      this.#questions.delete(key);
      question.resolve(response);
    }
  }

  abandon(): void {
    this.#controller.abort();
    this.#end();
  }

  #pause(): undefined {
    this.#peer.exchange = undefined;
  }

  #ask(request: JsonObject): Promise<JsonObject> {
    return new Promise((resolve, reject) => {
      if (this.#ended) return reject(new RpcFailure(REFUSED, GONE));
      this.#questions.set(`q${++this.#asked}`, { request, resolve, reject });
      this.#onQuestion?.();
    });
  }

  #end(): void {
    this.#ended = true;
    for (const { reject } of this.#questions.values()) reject(new RpcFailure(REFUSED, GONE));
    this.#questions.clear();
  }
}
