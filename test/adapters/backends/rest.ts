import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { cleanUp } from "../../support/program.js";

export async function listen(server: Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

// The backends hold whatever JSON they are sent.
export type Loose = Record<string, any>;
type Request = { path: string[]; query: URLSearchParams; body: Loose; headers: Record<string, string> };
export type Routes<State> = Record<string, (state: State, request: Request) => unknown>;

export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly body: unknown,
  ) {
    super(`HTTP ${status}`);
  }
}

/**
 * A JSON API on loopback. Routes are keyed like "PUT /issues/*", and `path` holds what the stars matched.
 * While `dropping` is set, a write works on a copy of the state. `nextWrite` says how the next one is to be answered.
 */
export async function restBackend<State>(state: State, routes: Routes<State>) {
  const faults = { dropping: false, nextWrite: undefined as { stored: boolean; refusal: Refusal } | undefined };

  function answer(method: string, url: URL, body: Loose, headers: Record<string, string>) {
    const fault = method === "GET" ? undefined : faults.nextWrite;
    if (fault) faults.nextWrite = undefined;
    const kept = method === "GET" || (fault ? fault.stored : !faults.dropping);
    for (const [route, handle] of Object.entries(routes)) {
      const match = new RegExp(`^${route.replaceAll("*", "([^/]+)")}$`).exec(`${method} ${url.pathname}`);
      if (!match) continue;
      const request = { path: match.slice(1).map(decodeURIComponent), query: url.searchParams, body, headers };
      const reply = handle(kept ? state : structuredClone(state), request);
      if (fault) throw fault.refusal;
      return reply;
    }
    throw new Refusal(501, { message: `no route for ${method} ${url.pathname}` });
  }

  const server = createServer(async (incoming, outgoing) => {
    const body = JSON.parse((await text(incoming)) || "{}");
    const headers = { "content-type": "application/json" };
    try {
      const reply = answer(incoming.method!, new URL(incoming.url!, "http://127.0.0.1"), body, headers);
      outgoing.writeHead(200, headers).end(JSON.stringify(reply ?? {}));
    } catch (error) {
      const { status, body: said } = error instanceof Refusal ? error : { status: 500, body: String(error) };
      outgoing.writeHead(status, headers).end(JSON.stringify(said));
    }
  });
  return Object.assign(faults, { state, url: await listen(server) });
}
