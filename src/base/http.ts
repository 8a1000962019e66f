import { unescape as percentDecode } from "node:querystring";
import { pipeline, Readable, type Transform } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import type { Dispatcher } from "undici";
import { VERSION } from "./version.js";

/** Below the shortest keep-alive of common servers (gunicorn, 2 s), so that we never write while the server hangs up. */
const IDLE_SOCKET_MS = 1500;
const MAX_FETCH_BYTES = 1024 * 1024;
const DECODERS = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

export type HttpHeaders = Record<string, string>;
export type HttpRequest = { method: string; url: URL; headers: HttpHeaders; body?: string | undefined };

/** `body` is decompressed, so a limit on what is read from it is a limit on memory. Read it or destroy it. */
export type HttpResponse = { status: number; headers: Record<string, string | string[] | undefined>; body: Readable };

/** One request on its way. It is much cheaper than an AbortController, and knows whether anything was written. */
export class RequestHandle {
  left = false;
  aborted = false;
  onAbort: (() => void) | undefined;

  abort(): void {
    this.aborted = true;
    this.onAbort?.();
  }
}

/** Makes outbound HTTP requests. It honours HTTP_PROXY, HTTPS_PROXY and NO_PROXY, follows no redirect and never retries. */
export class HttpClient {
  private agent: Promise<Dispatcher> | undefined;

  /** Rejects if no response came. `handle.left` then says whether the server may have received the request. */
  async send({ method, url, headers, body }: HttpRequest, handle = new RequestHandle()): Promise<HttpResponse> {
    // With undici's own wait this spans one poll, which notices a kept socket that the server has closed.
    const [agent] = await Promise.all([(this.agent ??= createAgent()), nextTurn()]);
    const all = { "user-agent": `readback/${VERSION}`, ...basicAuth(url), ...headers };
    return new Promise((resolve, reject) => {
      if (handle.aborted) return reject(abortError());
      handle.onAbort = () => reject(abortError());
      const request = { method, origin: url.origin, path: url.pathname + url.search, headers: all, body };
      agent.dispatch(request, responseHandler(handle, resolve, reject));
    });
  }

  /** Also aborts the requests that are under way. */
  close(): void {
    void this.agent?.then((agent) => agent.destroy()).catch(() => undefined);
  }
}

const shared = new HttpClient();

/** A single request that belongs to no upstream. */
export function sendRequest(request: HttpRequest, signal?: AbortSignal | null): Promise<HttpResponse> {
  const handle = new RequestHandle();
  if (signal?.aborted) handle.abort();
  signal?.addEventListener("abort", () => handle.abort(), { once: true });
  return shared.send(request, handle);
}

/** A `fetch` for jose and openid-client. The built-in one ignores proxies, and sends a request again on HTTP 421. */
export async function fetchOnce(
  url: string,
  init: { method: string; headers: Headers | HttpHeaders; body?: unknown; signal?: AbortSignal | undefined },
): Promise<Response> {
  const headers = Object.fromEntries(new Headers(init.headers));
  const body = init.body instanceof URLSearchParams || typeof init.body === "string" ? String(init.body) : undefined;
  const response = await sendRequest({ method: init.method, url: new URL(url), headers, body }, init.signal);
  const text = await readText(response, MAX_FETCH_BYTES);
  if (text === undefined) throw new Error(`the response is larger than ${MAX_FETCH_BYTES} bytes`);
  const received = Object.entries(response.headers).map(([name, value]): [string, string] => [name, String(value)]);
  return new Response(text || null, { status: response.status, headers: received });
}

/** Undefined if the body is larger than `maxBytes`. Rejects if it breaks off. */
export function readText({ body }: HttpResponse, maxBytes: number): Promise<string | undefined> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    if (body.destroyed) return reject(body.errored ?? abortError());
    body.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= maxBytes) return void chunks.push(chunk);
      resolve(undefined);
      body.destroy();
    });
    body.on("end", () => resolve(Buffer.concat(chunks).toString())).on("error", reject);
  });
}

export function isSuccess({ status }: HttpResponse): boolean {
  return status >= 200 && status < 300;
}

/** undici is loaded on first use, so that commands and stdio-only proxies start without it. */
async function createAgent(): Promise<Dispatcher> {
  const { EnvHttpProxyAgent } = await import("undici");
  try {
    return new EnvHttpProxyAgent({
      // Simple proxies refuse CONNECT for plain HTTP.
      proxyTunnel: false,
      keepAliveTimeout: IDLE_SOCKET_MS,
      keepAliveMaxTimeout: IDLE_SOCKET_MS,
      // Callers have their own deadlines, and an event stream may be silent for hours.
      headersTimeout: 0,
      bodyTimeout: 0,
    });
  } catch (cause) {
    throw new Error("HTTP_PROXY or HTTPS_PROXY is not a URL such as http://proxy:3128", { cause });
  }
}

function responseHandler(
  handle: RequestHandle,
  resolve: (response: HttpResponse) => void,
  reject: (error: Error) => void,
): Dispatcher.DispatchHandler {
  let started = false;
  let complete = false;
  let body: Readable | undefined;
  return {
    // undici calls this just before it writes, so refusing a second call rules out any re-send.
    onRequestStart(controller) {
      if (handle.aborted || started) return controller.abort(abortError());
      started = handle.left = true;
      handle.onAbort = () => controller.abort(abortError());
    },
    onResponseStart(controller, status, headers) {
      if (status < 200) return;
      body = new Readable({
        read: () => complete || controller.resume(),
        destroy(error, done) {
          if (!complete) controller.abort(error ?? abortError());
          done(error);
        },
      }).on("error", ignore);
      const decoder = DECODERS.get(String(headers["content-encoding"]).toLowerCase());
      resolve({ status, headers, body: decoder ? pipeline(body, decoder(), ignore) : body });
    },
    onResponseData(controller, chunk) {
      if (body?.push(chunk) === false) controller.pause();
    },
    onResponseEnd() {
      complete = true;
      body?.push(null);
    },
    onResponseError(_, error) {
      complete = true;
      if (body) body.destroy(error);
      else reject(error);
    },
  };
}

function basicAuth({ username, password }: URL): HttpHeaders | undefined {
  if (!username && !password) return undefined;
  return { authorization: `Basic ${Buffer.from(percentDecode(`${username}:${password}`)).toString("base64")}` };
}

const abortError = (): Error => new Error("request aborted");
/** Whoever reads a body hears of its errors. One that nobody reads must not crash the process. */
const ignore = (): void => undefined;
