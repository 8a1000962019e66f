import type { IncomingHttpHeaders } from "node:http";
import type { onRequestHookHandler } from "fastify";
import { isLoopback } from "../config/read-settings.js";
import type { Settings } from "../config/settings.js";

const EXPOSED_HEADERS = "mcp-session-id, www-authenticate, retry-after";

/**
 * Keeps web pages out. Any page can make a browser send requests to a loopback port, under its own Origin, or under its
 * own Host once its name resolves there. Pages of `allowed_origins` are let in, with CORS.
 */
export function originCheck({ listen, publicUrl, allowedOrigins }: Settings): onRequestHookHandler {
  const published = publicUrl === undefined ? undefined : new URL(publicUrl);
  const allowed = new Set(allowedOrigins.map((origin) => new URL(origin).origin));
  // Any other listener asks everyone for a credential, and is reached under names that we cannot know.
  const checksHost = isLoopback(listen.host);

  function isOwnHost(host = ""): boolean {
    const name = host.replace(/:\d*$/, "").toLowerCase();
    return !checksHost || isLocal(name) || name === published?.hostname;
  }

  function isOwnOrigin({ origin = "", host, "sec-fetch-site": site }: IncomingHttpHeaders): boolean {
    // A form on a page that sends no referrer gives its origin as "null". No script can set Sec-Fetch-Site.
    if (origin === "null") return site === "same-origin";
    if (!URL.canParse(origin)) return false;
    const url = new URL(origin);
    const sameLoopbackPort = checksHost && isLocal(url.hostname) && host?.endsWith(`:${url.port}`) === true;
    return url.host === host || url.origin === published?.origin || sameLoopbackPort;
  }

  return ({ headers, method }, reply, done) => {
    const refuse = (message: string): void => void reply.code(403).send({ error: { code: "forbidden", message } });
    if (!isOwnHost(headers.host)) return refuse("This Host is not the proxy's. If it should be, set public_url.");
    const { origin } = headers;
    if (origin === undefined || isOwnOrigin(headers)) return done();
    if (!allowed.has(origin))
      return refuse("Pages of this Origin may not call the proxy. If they should, add it to allowed_origins.");

    // On the raw response, because /mcp writes to that directly.
    reply.raw.setHeader("access-control-allow-origin", origin).setHeader("vary", "origin");
    reply.raw.setHeader("access-control-expose-headers", EXPOSED_HEADERS);
    if (method !== "OPTIONS") return done();
    void reply
      .code(204)
      .header("access-control-allow-methods", "GET, POST, DELETE")
      .header("access-control-allow-headers", headers["access-control-request-headers"] ?? "")
      .header("access-control-max-age", "600")
      .send();
  };
}

function isLocal(hostname: string): boolean {
  return hostname === "[::1]" || isLoopback(hostname);
}
