import { isObject, type JsonObject } from "../../base/json.js";
import { ClientPeer, type Exchange } from "./peer.js";
import { CLIENT_GONE } from "./rpc.js";

/** A request to an upstream, during which the upstream may talk to the client. */
export interface UpstreamRequest {
  run: (peer: ClientPeer, signal: AbortSignal) => Promise<JsonObject>;
  /** Applied to its progress, its log messages and its questions. */
  redact: (params: JsonObject) => JsonObject;
}

type Question = { request: JsonObject; resolve: (answer: JsonObject) => void; reject: (error: Error) => void };

/** One running call of a modern client, across the requests that it takes to answer its questions. */
export class Conversation {
  readonly #controller = new AbortController();
  readonly #questions = new Map<string, Question>();
  readonly #peer: ClientPeer;
  readonly #result: Promise<JsonObject>;
  #asked = 0;
  #ended = false;
  #onQuestion: (() => void) | undefined;

  constructor(first: Exchange, work: UpstreamRequest) {
    this.#peer = new ClientPeer(first, work.redact, (method, params, key) => this.#ask({ method, params }, key));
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

  #ask(request: JsonObject, key: string | undefined): Promise<JsonObject> {
    return new Promise((resolve, reject) => {
      if (this.#ended) return reject(CLIENT_GONE);
      this.#questions.set(key === undefined || this.#questions.has(key) ? `q${++this.#asked}` : key, {
        request,
        resolve,
        reject,
      });
      // Questions that are asked together go out together.
      setImmediate(() => this.#questions.size > 0 && this.#onQuestion?.());
    });
  }

  #end(): void {
    this.#ended = true;
    for (const { reject } of this.#questions.values()) reject(CLIENT_GONE);
    this.#questions.clear();
  }
}
