import { sleep } from "../../base/clock.js";
import { type HttpHeaders, type HttpResponse, RequestHandle } from "../../base/http.js";
import type { JsonObject } from "../../base/json.js";
import type { Id } from "../../mcp/json-rpc.js";
import { type Failure, lost, neverLeft, wordsOf } from "../attempt.js";
import type { ConnectionDeps } from "../deps.js";
import type { Endpoint } from "../http/endpoint.js";
import { isEventStream, readBody } from "../http/response.js";
import { within } from "../within.js";
import { type ResumePoint, readEvents } from "./event-stream.js";
import { TOOLS_CHANGED } from "./protocol.js";
import type { Receiver, Sending, Transport } from "./transport.js";

const POST_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const POST_TIMEOUT_MS = 10_000;
const CLOSE_TIMEOUT_MS = 500;
const REOPEN_MS = 1000;
const MIN_RESUME_MS = 50;
/** The protocol says 404, but servers built on the SDK's examples say 400. */
const UNKNOWN_SESSION =
  /\b(no valid|invalid|unknown|expired) session|session( id)? (not found|expired)|server not initialized/i;

export class StreamableHttp implements Transport {
  readonly streamPerRequest = true;
  private readonly session: HttpHeaders = {};
  private readonly closing = new AbortController();
  private readonly watching = new RequestHandle();
  private url: URL;
  private isHandshake = true;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly deps: ConnectionDeps,
    private readonly receiver: Receiver,
  ) {
    this.url = endpoint.url;
  }

  request(id: Id, body: string, headers: HttpHeaders): Sending {
    const handle = new RequestHandle();
    void this.exchange(id, body, headers, handle).then((failure) => this.receiver.failed(id, failure));
    return handle;
  }

  async post(message: JsonObject): Promise<void> {
    const handle = new RequestHandle();
    const sent = this.send("POST", POST_HEADERS, handle, JSON.stringify(message));
    const response = await within(this.deps.clock, POST_TIMEOUT_MS, sent);
    if (response === undefined) handle.abort();
    else if (!("end" in response)) response.body.resume();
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
    const handle = new RequestHandle();
    await within(this.deps.clock, CLOSE_TIMEOUT_MS, this.send("DELETE", {}, handle));
    handle.abort();
  }

  private send(method: "GET" | "POST" | "DELETE", headers: HttpHeaders, handle: RequestHandle, body?: string) {
    // Only the first request is redirected, such as from /mcp to /mcp/. It is the handshake, which writes nothing.
    const onRedirect = this.isHandshake ? (url: URL) => void (this.url = url) : undefined;
    this.isHandshake = false;
    const request = { method, url: this.url, headers: { ...headers, ...this.session }, body, onRedirect };
    return this.endpoint.send(request, handle);
  }

  /** Resolves, once nothing more can come, to what it means if the reply has not. */
  private async exchange(id: Id, body: string, headers: HttpHeaders, handle: RequestHandle): Promise<Failure> {
    const response = await this.send("POST", { ...POST_HEADERS, ...headers }, handle, body);
    if ("end" in response) return handle.aborted ? response : this.refused(response, id);
    const sessionId = response.headers["mcp-session-id"];
    if (typeof sessionId === "string") this.session["mcp-session-id"] ??= sessionId;
    if (isEventStream(response)) return this.follow(response, id, handle);
    const text = await readBody(response, this.deps.bounds.messageBytes);
    if (typeof text !== "string") return text;
    this.receiver.text(text, true, id);
    return lost(`its HTTP ${response.status} answer was not a reply to the request`);
  }

  private refused(failure: Failure, id: Id): Failure {
    if (failure.end === "never_left") this.receiver.ended(failure.detail, true);
    if (failure.end !== "http_error" || (failure.status !== 400 && failure.status !== 404)) return failure;
    const { status, body } = failure;
    // An error that answers the request by its id comes from a server that has read it, and may have acted.
    const wasRead = new RegExp(`"id"\\s*:\\s*"?${id}\\b`).test(body);
    if (this.session["mcp-session-id"] !== undefined && (UNKNOWN_SESSION.test(body) || (status === 404 && !wasRead))) {
      const reason = "the session has expired";
      this.receiver.ended(reason, true);
      return wasRead ? lost(reason) : neverLeft(reason);
    }
    // Revision 2026-07-28 sends some JSON-RPC errors under these statuses.
    if (wasRead) this.receiver.text(body, true, id);
    return failure;
  }

  /** A server may end a stream and say when to ask for the rest. That is a GET: the request is not sent again. */
  private async follow(first: HttpResponse, id: Id, handle: RequestHandle): Promise<Failure> {
    let resumePoint: ResumePoint = {};
    for (let response = first; ;) {
      resumePoint = { ...resumePoint, ...(await this.read(response, id)) };
      const { lastEventId, retryMs } = resumePoint;
      if (!response.body.readableEnded || !lastEventId || retryMs === undefined || !this.receiver.awaits(id)) break;
      await sleep(this.deps.clock, Math.max(retryMs, MIN_RESUME_MS), this.closing.signal);
      const next = await this.send("GET", { accept: "text/event-stream", "last-event-id": lastEventId }, handle);
      if ("end" in next) break;
      response = next;
    }
    return lost("its event stream ended before the reply");
  }

  private read(response: HttpResponse, via?: Id): Promise<ResumePoint> {
    return readEvents(response, this.deps.bounds.messageBytes, ({ type, data, whole }) => {
      if (type === "message") this.receiver.text(data, whole, via);
    });
  }

  /** Keeps open the stream for what belongs to no request, if the server has one. */
  private async watch(): Promise<void> {
    for (let again = false; !this.watching.aborted; again = true) {
      const response = await this.send("GET", { accept: "text/event-stream" }, this.watching);
      if (!("end" in response)) {
        if (!isEventStream(response)) return void response.body.destroy();
        // A change may have been announced while the stream was down.
        if (again) this.receiver.text(JSON.stringify({ method: TOOLS_CHANGED }), true);
        await this.read(response);
      } else if (!again) return;
      else if (response.end !== "lost") return this.receiver.ended(wordsOf(response), true);
      await sleep(this.deps.clock, REOPEN_MS, this.closing.signal);
    }
  }
}
