import { InFlight } from "../../base/in-flight.js";
import { isObject, type JsonObject } from "../../base/json.js";
import type { Caller } from "../../guard/request.js";
import type { RequestSource } from "../../model/call.js";
import type { Profile, StandardHeaders } from "./revisions.js";
import { CLIENT_GONE, type Id, type Message, notification, REFUSED, RpcFailure } from "./rpc.js";

/** An output channel to a client: the response to one POST, a GET stream, or standard output. */
export interface Outlet {
  /** Sends a message that is not the reply. False if it cannot be delivered. */
  send(message: JsonObject): boolean;
}

/** A legacy session, or one `subscriptions/listen`. It drops what it has not asked for. */
export interface Listener {
  caller: Caller;
  hear(method: string, params: JsonObject): void;
  /** The proxy is stopping. */
  dismiss?(): void;
}

/** What a transport knows of a message that it has received. */
export interface Link {
  caller: Caller;
  session: Session;
  outlet: Outlet;
  headers?: StandardHeaders;
  source: () => RequestSource;
  /** W3C trace context from the headers. The request's `_meta` takes precedence. */
  trace?: JsonObject | undefined;
}

const MAX_UNREAD_BYTES = 4 * 1024 * 1024;

/** A client that has stopped reading gets no more notifications, so that it cannot fill the proxy's memory. */
export function mayDrop(message: JsonObject, output: { writableLength: number }): boolean {
  return message.id === undefined && output.writableLength > MAX_UNREAD_BYTES;
}

type Running = { id: Id; outlet: Outlet };
type Response = Extract<Message, { kind: "response" }>;

/** Sessions, questions and continuations belong to one identity, or to one run. */
export function ownerOf({ agent, run }: Caller): string {
  return run ? `run ${run.id}` : `agent ${agent.id}`;
}

/** One client's state: a legacy session, a stdio connection, or a single HTTP request that has no session. */
export class Session implements Profile {
  capabilities: JsonObject = {};
  logLevel: string | undefined = "debug";
  /** Where notifications go that belong to no request. */
  stream: Outlet | undefined;
  /** Set while the session is subscribed to notifications. */
  listener: Listener | undefined;
  /** Not by id, because some clients give concurrent requests the same id. */
  readonly running = new InFlight<AbortController, Running>();
  readonly #questions = new Map<unknown, (response: Response) => void>();

  /** If two requests share the id, the cancellation is ambiguous, so both continue. */
  cancel(id: unknown): void {
    const meant = this.running.keys().filter((controller) => this.running.get(controller)?.id === id);
    if (meant.length === 1) meant[0]?.abort();
  }

  /** Aborts the requests that would answer through `outlet`, or all of them. */
  abandon(outlet?: Outlet): void {
    for (const controller of this.running.keys())
      if (!outlet || this.running.get(controller)?.outlet === outlet) controller.abort();
  }

  /** Sends a request to a legacy client, and withdraws it when `signal` aborts. */
  ask(
    outlet: Outlet,
    request: { id: string; method: string; params: JsonObject },
    signal: AbortSignal,
  ): Promise<JsonObject> {
    return new Promise((resolve, reject) => {
      if (signal.aborted || !outlet.send({ jsonrpc: "2.0", ...request })) return reject(CLIENT_GONE);
      const withdraw = (): void => {
        this.#questions.delete(request.id);
        outlet.send(notification("notifications/cancelled", { requestId: request.id }));
        reject(CLIENT_GONE);
      };
      signal.addEventListener("abort", withdraw, { once: true });
      this.#questions.set(request.id, ({ result, error }) => {
        this.#questions.delete(request.id);
        signal.removeEventListener("abort", withdraw);
        if (isObject(result)) return resolve(result);
        const { code, message } = isObject(error) ? error : {};
        const said = typeof message === "string" ? message : "The client's answer was not an object.";
        reject(new RpcFailure(typeof code === "number" ? code : REFUSED, said));
      });
    });
  }

  answered(response: Response): void {
    this.#questions.get(response.id)?.(response);
  }
}
