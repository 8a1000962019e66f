import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https from "node:https";
import { messageOf } from "../../base/problem.js";
import { VERSION } from "../../base/version.js";
import { type Failure, lost, neverLeft } from "../attempt.js";

/** Below the shortest keep-alive of common servers (gunicorn, 2 s), so that we never write while the server hangs up. */
const IDLE_SOCKET_MS = 1500;

export type Headers = Record<string, string>;
export type HttpRequest = { method: "GET" | "POST" | "DELETE"; url: URL; headers: Headers; body?: string };

/** One request on its way. It is much cheaper than an AbortController, and knows whether anything was written. */
export class RequestHandle {
  left = false;
  aborted = false;
  request: ClientRequest | undefined;

  abort(): void {
    this.aborted = true;
    this.request?.destroy();
  }
}

/** Keeps connections alive, follows no redirect and never writes a request twice. */
export class HttpClient {
  private readonly agent: http.Agent;
  private readonly protocol: typeof http | typeof https;

  constructor(origin: URL) {
    this.protocol = origin.protocol === "https:" ? https : http;
    this.agent = new this.protocol.Agent({ keepAlive: true, timeout: IDLE_SOCKET_MS, maxFreeSockets: 512 });
  }

  send(request: HttpRequest, flight: RequestHandle): Promise<IncomingMessage | Failure> {
    return new Promise((resolve) => {
      if (flight.aborted) return resolve(neverLeft("it was called off"));
      try {
        this.start(request, flight, resolve);
      } catch (error) {
        resolve(neverLeft(messageOf(error)));
      }
    });
  }

  close(): void {
    this.agent.destroy();
  }

  private start(wanted: HttpRequest, flight: RequestHandle, done: (end: IncomingMessage | Failure) => void): void {
    const { method, url, body } = wanted;
    const headers = { "user-agent": `readback/${VERSION}`, ...wanted.headers };
    const request = this.protocol.request(url, { method, headers, agent: this.agent }, done);
    flight.request = request;
    let written = false;
    let failed = false;

    const write = (): void => {
      if (failed || request.destroyed || request.socket?.writable !== true) return;
      written = flight.left = true;
      request.end(body);
    };
    request.on("socket", (socket) => {
      // The second turn comes after a poll, which notices a kept socket that the server has closed meanwhile.
      if (request.reusedSocket) setImmediate(() => setImmediate(write));
      else socket.once(this.protocol === https ? "secureConnect" : "connect", write);
    });
    request.on("error", (error: NodeJS.ErrnoException) => {
      if (failed) return;
      failed = true;
      const cause = error.message || (error.code ?? "the connection failed");
      if (written) done(lost(`the connection broke before an answer came (${cause})`));
      // Each round uses up one kept socket, so this ends.
      else if (request.reusedSocket && !flight.aborted) this.start(wanted, flight, done);
      else done(neverLeft(`could not connect (${cause})`));
    });
    // Without a listener, an upgrade that nobody asked for would end the request with neither answer nor error.
    request.on("upgrade", (_, socket) => {
      socket.destroy();
      done(lost("it answered with a protocol upgrade"));
    });
  }
}

export function lowerCased(headers: Headers): Headers {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}
