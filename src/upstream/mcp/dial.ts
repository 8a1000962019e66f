import type { RemoteUpstream, StdioUpstream } from "../../config/settings.js";
import type { Failure } from "../attempt.js";
import type { ConnectionDeps } from "../deps.js";
import { Endpoint } from "../http/endpoint.js";
import { ClientCredentials } from "../http/oauth.js";
import { openHttpSse } from "./http-sse.js";
import { initialize } from "./legacy-session.js";
import { discover } from "./modern-session.js";
import type { Rpc } from "./rpc.js";
import type { Session } from "./session.js";
import { openStdio } from "./stdio.js";
import { StreamableHttp } from "./streamable-http.js";
import type { OpenTransport } from "./transport.js";

/** npx may have to download the server first. */
const STDIO_HANDSHAKE_MS = 120_000;
const REMOTE_HANDSHAKE_MS = 10_000;

/** Finds the transport and the revision that an upstream speaks. */
export interface Dialer {
  /** `link` opens a link that the caller will close. */
  dial(link: (open: OpenTransport) => Rpc): Promise<Session | Failure>;
  close(): void;
}

/** `initialize` goes first, because some older servers exit on anything else and would have to be started twice. */
export function stdioDialer(settings: StdioUpstream, deps: ConnectionDeps): Dialer {
  const open: OpenTransport = (receiver) => openStdio(settings, deps, receiver);
  return {
    async dial(link) {
      const rpc = link(open);
      const legacy = await initialize(rpc, settings.sampling, STDIO_HANDSHAKE_MS);
      if (!("end" in legacy) || legacy.end !== "rpc_error") return legacy;
      const ask = (over: Rpc) => discover(over, settings.sampling, STDIO_HANDSHAKE_MS, deps.clock);
      let modern = await ask(rpc);
      if ("end" in modern && rpc.endReason !== undefined) modern = await ask(link(open));
      return "end" in modern ? legacy : modern;
    },
    close: () => undefined,
  };
}

/** The newest revision goes first: a server that speaks both often serves the older one with no session, so cannot ask or notify. */
export function remoteDialer(settings: RemoteUpstream, deps: ConnectionDeps): Dialer {
  const { clock } = deps;
  const { sampling, transport } = settings;
  const url = new URL(settings.url);
  const oauth = settings.oauth && new ClientCredentials(settings.oauth, url.origin + url.pathname, clock);
  const endpoint = new Endpoint(url, settings.headers, clock, oauth, deps.onToken);
  const timeoutMs = Math.max(settings.timeoutMs, REMOTE_HANDSHAKE_MS);
  const streamable: OpenTransport = (receiver) => new StreamableHttp(endpoint, deps, receiver);
  const sse: OpenTransport = (receiver) => openHttpSse(endpoint, deps, receiver);
  return {
    async dial(link) {
      if (transport === "sse") return initialize(link(sse), sampling, timeoutMs);
      const modern = await discover(link(streamable), sampling, timeoutMs, clock);
      if (!("end" in modern) || isOut(modern)) return modern;
      const legacy = await initialize(link(streamable), sampling, timeoutMs);
      if (!("end" in legacy) || transport === "http" || !mayBeSse(legacy)) return legacy;
      const oldest = await initialize(link(sse), sampling, timeoutMs);
      return "end" in oldest ? legacy : oldest;
    },
    close: () => endpoint.close(),
  };
}

/** It would say the same to any revision. */
function isOut(failure: Failure): boolean {
  return (
    failure.end === "never_left" || (failure.end === "http_error" && [401, 429, 502, 503, 504].includes(failure.status))
  );
}

function mayBeSse(failure: Failure): boolean {
  return failure.end === "rpc_error" || (failure.end === "http_error" && [400, 404, 405].includes(failure.status));
}
