import { METHOD_NOT_FOUND } from "@modelcontextprotocol/server";
import type { Log } from "../../base/log.js";
import type { Guard } from "../../guard/guard.js";
import type { Caller } from "../../guard/request.js";
import { Conversations, isContinuation } from "./conversations.js";
import type { Services } from "./handler.js";
import { LEGACY_METHODS, MODERN_METHODS } from "./methods.js";
import { NotificationRouter } from "./notification-router.js";
import { needsOwnRelays, withOwnRelays } from "./own-relays.js";
import { type Exchange, wantsLog } from "./peer.js";
import { Prompts } from "./prompts.js";
import { RateLimiter } from "./rate-limiter.js";
import { relaysOf } from "./relay.js";
import { Resources } from "./resources.js";
import { modernProfile, modernResult } from "./revisions.js";
import {
  errorReply,
  INTERNAL_FAILURE,
  type Message,
  notification,
  limitExceeded,
  type Reply,
  type Request,
  resultReply,
  RpcFailure,
} from "./rpc.js";
import type { Link, Session } from "./session.js";

/** These wait on no upstream, or are bounded as sessions are. */
const UNCOUNTED_METHODS = new Set(["initialize", "server/discover", "ping", "tools/list", "subscriptions/listen"]);

/** The MCP server, apart from any transport: a message in, a reply out. */
export class Endpoint {
  readonly #services: Services;
  readonly #rate: RateLimiter | undefined;
  #calls = 0;

  constructor(
    private readonly guard: Guard,
    private readonly log: Log,
  ) {
    const relays = relaysOf(guard, log);
    this.#services = {
      guard,
      relays,
      resources: new Resources(relays),
      prompts: new Prompts(relays),
      notifier: new NotificationRouter(guard, relays),
      conversations: new Conversations(guard.clock, guard.settings.secrets),
    };
    const { requestsPerSecond } = guard.settings.bounds;
    this.#rate = requestsPerSecond === undefined ? undefined : new RateLimiter(requestsPerSecond, guard.clock);
  }

  /** The reply to one message or to a batch. There is none for a notification, a response or a cancelled request. */
  async receive(incoming: Message | Message[], link: Link): Promise<Reply | undefined> {
    if (!Array.isArray(incoming)) return this.#receiveOne(incoming, link);
    const replies = await Promise.all(incoming.map(async (message) => this.#receiveOne(message, link)));
    const body = replies.flatMap((reply) => (reply ? [reply.body] : []));
    return body.length > 0 ? { status: 200, body } : undefined;
  }

  /** Subscribes a legacy session's stream to the notifications that belong to no request. */
  open(session: Session, caller: Caller): void {
    session.listener = {
      caller,
      hear(method, params) {
        if (method !== "notifications/message" || wantsLog(session, params))
          session.stream?.send(notification(method, params));
      },
    };
    this.#services.notifier.join(session.listener);
  }

  end(session: Session): void {
    session.abandon();
    if (session.listener) this.#services.notifier.leave(session.listener);
  }

  /** Closes streams and open questions, which never end by themselves. Running calls continue. */
  close(): void {
    this.#services.notifier.close();
    this.#services.conversations.close();
  }

  #receiveOne(message: Message, link: Link): Promise<Reply | undefined> | Reply | undefined {
    if (message.kind === "request") return this.#answer(message, link);
    if (message.kind === "refused") return errorReply(message.id, message.failure);
    if (message.kind === "response") link.session.answered(message);
    else if (message.method === "notifications/cancelled") link.session.cancel(message.params.requestId);
    return undefined;
  }

  async #answer(request: Request, link: Link): Promise<Reply | undefined> {
    const { id, method } = request;
    const controller = new AbortController();
    const { signal } = controller;
    const weight = UNCOUNTED_METHODS.has(method) ? 0 : 1;
    link.session.running.set(controller, { id, outlet: link.outlet });
    this.#calls += weight;
    try {
      const profile = modernProfile(request, link.headers);
      const exchange = { request, link, signal, modern: profile !== undefined, profile: profile ?? link.session };
      const handler = (profile ? MODERN_METHODS : LEGACY_METHODS).get(method);
      if (!handler)
        throw new RpcFailure(METHOD_NOT_FOUND, `Method not found: ${method}`, { status: profile ? 404 : 200 });
      this.#admit(exchange, weight);
      const shared = this.#services;
      const services = needsOwnRelays(shared, method) ? await withOwnRelays(shared, link.caller, this.log) : shared;
      const result = await handler(exchange, services);
      return signal.aborted ? undefined : resultReply(id, profile ? modernResult(method, result) : result);
    } catch (error) {
      if (!(error instanceof RpcFailure))
        this.log.error({ err: error, method }, "internal error while handling a request");
      return signal.aborted ? undefined : errorReply(id, error instanceof RpcFailure ? error : INTERNAL_FAILURE);
    } finally {
      this.#calls -= weight;
      link.session.running.delete(controller);
    }
  }

  #admit(exchange: Exchange, weight: number): void {
    // It finishes a call that was admitted before, and refusing it would leave that call hanging.
    if (isContinuation(exchange)) return;
    if (this.#rate && !this.#rate.admits(exchange.link.caller.agent.id)) {
      throw limitExceeded("requests_per_second", `An identity may send ${this.#rate.perSecond} requests a second`, 429);
    }
    const { concurrentCalls } = this.guard.settings.bounds;
    if (weight > 0 && this.#calls + this.#services.conversations.waiting > concurrentCalls) {
      throw limitExceeded("concurrent_calls", `${concurrentCalls} calls are running already`, 429);
    }
  }
}
