import type { IncomingMessage } from "node:http";
import { sleep } from "../../base/clock.js";
import type { JsonObject } from "../../base/json.js";
import { type Failure, lost, neverLeft, wordsOf } from "../attempt.js";
import type { ConnectionDeps } from "../deps.js";
import { RequestHandle, type Headers } from "../http/client.js";
import type { Endpoint } from "../http/endpoint.js";
import { isEventStream, readBody } from "../http/response.js";
import { within } from "../within.js";
import { type Bookmark, readEvents } from "./event-stream.js";
import { TOOLS_CHANGED } from "./protocol.js";
import type { Receiver, Sending, Transport } from "./transport.js";

const POST_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const POST_TIMEOUT_MS = 10_000;
const GOODBYE_MS = 500;
const REOPEN_MS = 1000;
const MIN_RESUME_MS = 50;
/** The protocol says 404, but servers built on the SDK's examples say 400. */
const UNKNOWN_SESSION =
  /\b(no valid|invalid|unknown|expired) session|session( id)? (not found|expired)|server not initialized/i;

export class StreamableHttp implements Transport {
  readonly streamPerRequest = true;
  private readonly session: Headers = {};
  private readonly closing = new AbortController();
  private readonly watching = new RequestHandle();

  constructor(
    private readonly endpoint: Endpoint,
    private readonly deps: ConnectionDeps,
    private readonly receiver: Receiver,
  ) {}

  request(id: number, body: string, headers: Headers): Sending {
    const flight = new RequestHandle();
    void this.exchange(id, body, headers, flight).then((failure) => this.receiver.failed(id, failure));
    return flight;
  }

  async post(message: JsonObject): Promise<void> {
    const flight = new RequestHandle();
    const sent = this.send("POST", POST_HEADERS, flight, JSON.stringify(message));
    const response = await within(this.deps.clock, POST_TIMEOUT_MS, sent);
    if (response === undefined) flight.abort();
    else if (!("end" in response)) response.resume();
  }

  async initialized(version: string): Promise<void> {
    this.session["mcp-protocol-version"] = version;
    await this.post({ jsonrpc: "2.0", method: "notifications/initialized" });
    void this.watch();
  }

  async close(): Promise<void> {
    this.closing.abort();
    this.watching.abort();
    if (this.session["mcp-session-id"] === undefined) return;
    const flight = new RequestHandle();
    await within(this.deps.clock, GOODBYE_MS, this.send("DELETE", {}, flight));
    flight.abort();
  }

  private send(method: "GET" | "POST" | "DELETE", headers: Headers, flight: RequestHandle, body?: string) {
    return this.endpoint.send(
      { method, url: this.endpoint.url, headers: { ...headers, ...this.session }, body },
      flight,
    );
  }

  /** Resolves, once nothing more can come, to what it means if the reply has not. */
  private async exchange(id: number, body: string, headers: Headers, flight: RequestHandle): Promise<Failure> {
    const response = await this.send("POST", { ...POST_HEADERS, ...headers }, flight, body);
    if ("end" in response) return flight.aborted ? response : this.refused(response, id);
    const sessionId = response.headers["mcp-session-id"];
    if (typeof sessionId === "string") this.session["mcp-session-id"] ??= sessionId;
    if (isEventStream(response)) return this.follow(response, id, flight);
    const text = await readBody(response, this.deps.bounds.messageBytes);
    if (typeof text !== "string") return text;
    this.receiver.text(text, true, id);
    return lost(`its HTTP ${response.statusCode} answer was not a reply to the request`);
  }

  private refused(failure: Failure, id: number): Failure {
    if (failure.end === "never_left") this.receiver.ended(failure.detail, true);
    if (failure.end !== "http_error" || (failure.status !== 400 && failure.status !== 404)) return failure;
    const { status, body } = failure;
    // An error that answers the request by its id comes from a server that has read it, and may have acted.
    const wasRead = new RegExp(`"id"\\s*:\\s*${id}\\b`).test(body);
    if (this.session["mcp-session-id"] !== undefined && (UNKNOWN_SESSION.test(body) || (status === 404 && !wasRead))) {
      const reason = "it no longer knows the session";
      this.receiver.ended(reason, true);
      return wasRead ? lost(reason) : neverLeft(reason);
    }
    // Revision 2026-07-28 sends some JSON-RPC errors under these statuses.
    if (wasRead) this.receiver.text(body, true, id);
    return failure;
  }

  /** A server may end a stream and say when to ask for the rest. That is a GET: the request is not sent again. */
  private async follow(first: IncomingMessage, id: number, flight: RequestHandle): Promise<Failure> {
    let bookmark: Bookmark = {};
    for (let response = first; ;) {
      bookmark = { ...bookmark, ...(await this.read(response, id)) };
      const { lastEventId, retryMs } = bookmark;
      if (!response.complete || !lastEventId || retryMs === undefined || !this.receiver.awaits(id)) break;
      await sleep(this.deps.clock, Math.max(retryMs, MIN_RESUME_MS), this.closing.signal);
      const next = await this.send("GET", { accept: "text/event-stream", "last-event-id": lastEventId }, flight);
      if ("end" in next) break;
      response = next;
    }
    return lost("its event stream ended before the reply");
  }

  private read(response: IncomingMessage, via?: number): Promise<Bookmark> {
    return readEvents(response, this.deps.bounds.messageBytes, ({ type, data, whole }) => {
      if (type === "message") this.receiver.text(data, whole, via);
    });
  }

  /** Keeps open the stream for what belongs to no request, if the server has one. */
  private async watch(): Promise<void> {
    for (let again = false; !this.watching.aborted; again = true) {
      const response = await this.send("GET", { accept: "text/event-stream" }, this.watching);
      if (!("end" in response)) {
        if (!isEventStream(response)) return void response.destroy();
        // A change may have been announced while the stream was down.
        if (again) this.receiver.text(JSON.stringify({ method: TOOLS_CHANGED }), true);
        await this.read(response);
      } else if (!again) return;
      else if (response.end !== "lost") return this.receiver.ended(wordsOf(response), true);
      await sleep(this.deps.clock, REOPEN_MS, this.closing.signal);
    }
  }
}
