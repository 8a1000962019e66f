import { isObject } from "../../base/json.js";
import type { RemoteUpstream, StdioUpstream } from "../../config/settings.js";
import { MODERN_REVISION } from "../../mcp/revision.js";
import type { Failure } from "../attempt.js";
import type { ConnectionDeps } from "../deps.js";
import { Endpoint } from "../http/endpoint.js";
import { ClientCredentials } from "../http/oauth.js";
import { openHttpSse } from "./http-sse.js";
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
      const session = await sessionOn(link(open), settings, deps);
      const legacy = await session.connect("legacy", STDIO_HANDSHAKE_MS);
      if (!("end" in legacy) || legacy.end !== "rpc_error") return legacy;
      let modern = await session.connect("modern", STDIO_HANDSHAKE_MS);
      if ("end" in modern && session.rpc.endReason !== undefined)
        modern = await (await sessionOn(link(open), settings, deps)).connect("modern", STDIO_HANDSHAKE_MS);
      return "end" in modern ? legacy : modern;
    },
    close: () => undefined,
  };
}

/** The newest revision goes first: a server that speaks both often serves the older one with no session, so cannot ask or notify. */
export function remoteDialer(settings: RemoteUpstream, deps: ConnectionDeps): Dialer {
  const { clock } = deps;
  const { transport } = settings;
  const url = new URL(settings.url);
  const oauth = settings.oauth && new ClientCredentials(settings.oauth, url.origin + url.pathname, clock);
  const endpoint = new Endpoint(url, settings.headers, clock, deps.credential ?? oauth, deps.onToken);
  const timeoutMs = Math.max(settings.timeoutMs, REMOTE_HANDSHAKE_MS);
  const streamable: OpenTransport = (receiver) => new StreamableHttp(endpoint, deps, receiver);
  const sse: OpenTransport = (receiver) => openHttpSse(endpoint, deps, receiver);
  return {
    async dial(link) {
      const connect = async (open: OpenTransport, era: "modern" | "legacy") =>
        (await sessionOn(link(open), settings, deps)).connect(era, timeoutMs);
      if (transport === "sse") return connect(sse, "legacy");
      let modern = await connect(streamable, "modern");
      if ("end" in modern && offersModern(modern)) modern = await connect(streamable, "modern");
      if (!("end" in modern) || isUnavailable(modern)) return modern;
      const legacy = await connect(streamable, "legacy");
      if (!("end" in legacy) || transport === "http" || !mayBeSse(legacy)) return legacy;
      const oldest = await connect(sse, "legacy");
      return "end" in oldest ? legacy : oldest;
    },
    close: () => endpoint.close(),
  };
}

/** The SDK is slow to load, so that happens while the server starts, and not at all for a command that starts none. */
async function sessionOn(rpc: Rpc, settings: StdioUpstream | RemoteUpstream, deps: ConnectionDeps): Promise<Session> {
  return new (await import("./session.js")).Session(rpc, settings, deps);
}

/** It would say the same to any revision. */
function isUnavailable(failure: Failure): boolean {
  return (
    failure.end === "never_left" || (failure.end === "http_error" && [401, 429, 502, 503, 504].includes(failure.status))
  );
}

/** Its refusal lists the revision that it refused, as happens while a server is being upgraded. */
function offersModern(failure: Failure): boolean {
  const data = failure.end === "rpc_error" ? failure.error.data : undefined;
  return isObject(data) && Array.isArray(data.supported) && data.supported.includes(MODERN_REVISION);
}

function mayBeSse(failure: Failure): boolean {
  return failure.end === "rpc_error" || (failure.end === "http_error" && [400, 404, 405].includes(failure.status));
}
