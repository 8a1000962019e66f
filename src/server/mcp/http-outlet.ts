import type { ServerResponse } from "node:http";
import type { Clock } from "../../base/clock.js";
import type { Json, JsonObject } from "../../base/json.js";
import type { Reply } from "./rpc.js";
import { mayDrop, type Outlet } from "./session.js";

const KEEP_ALIVE_MS = 15_000;
const STREAM_HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-cache, no-transform",
  "x-accel-buffering": "no",
};

/** One HTTP response. It is plain JSON, which is much cheaper, unless a message must precede the reply. */
export class HttpOutlet implements Outlet {
  /** Asked at each keep-alive, so that a stream does not outlive its credential. */
  stillWelcome: (() => Promise<boolean>) | undefined;
  #streaming = false;

  constructor(
    private readonly response: ServerResponse,
    private readonly clock: Clock,
    private readonly accept = "*/*",
  ) {}

  send(message: JsonObject): boolean {
    if (mayDrop(message, this.response) || !this.stream()) return false;
    this.response.write(event(message));
    return true;
  }

  /** Turns the response into an event stream, if the client takes one and is still there. */
  stream(): boolean {
    if (this.#closed) return false;
    if (this.#streaming) return true;
    if (!/text\/event-stream|text\/\*|\*\/\*/i.test(this.accept)) return false;
    this.#streaming = true;
    this.response.writeHead(200, STREAM_HEADERS).flushHeaders();
    // Writing also detects a client that vanished without closing its socket.
    const beat = async (): Promise<void> => {
      if ((await this.stillWelcome?.()) === false) this.end();
      if (this.#closed) return;
      this.response.write(": keep-alive\n\n");
      stop = this.clock.after(KEEP_ALIVE_MS, () => void beat());
    };
    let stop = this.clock.after(KEEP_ALIVE_MS, () => void beat());
    this.response.once("close", () => stop());
    return true;
  }

  end(reply?: Reply): void {
    if (this.#closed) return;
    const body = reply?.body ?? [];
    if (this.#streaming) this.response.end((Array.isArray(body) ? body : [body]).map(event).join(""));
    else if (reply) sendJson(this.response, reply);
    else this.response.writeHead(202, { "content-length": 0 }).end();
  }

  get #closed(): boolean {
    return this.response.writableEnded || this.response.destroyed;
  }
}

function sendJson(response: ServerResponse, { status, body }: Reply): void {
  const text = JSON.stringify(body);
  if (status === 429) response.setHeader("retry-after", "1");
  response
    .writeHead(status, { "content-type": "application/json", "content-length": Buffer.byteLength(text) })
    .end(text);
}

function event(message: Json): string {
  return `event: message\ndata: ${JSON.stringify(message)}\n\n`;
}
