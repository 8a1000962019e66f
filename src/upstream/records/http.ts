import { formatDuration } from "../../base/duration.js";
import { RequestHandle } from "../../base/http.js";
import type { HttpUpstream } from "../../config/settings.js";
import type { Attempt, Health, RecordSource, RequestOptions } from "../connection.js";
import type { ConnectionDeps } from "../deps.js";
import { Endpoint } from "../http/endpoint.js";
import { readBody } from "../http/response.js";
import { jsonOrText } from "../result.js";
import { within } from "../within.js";

/** An HTTP API that is only read. It has no address that is known to be safe to probe, so only the breaker calls it out. */
export class HttpSource implements RecordSource {
  readonly kind = "http";
  readonly name: string;
  private readonly endpoint: Endpoint;

  constructor(
    private readonly settings: HttpUpstream,
    private readonly deps: ConnectionDeps,
  ) {
    this.name = settings.name;
    const headers = { accept: "application/json", ...settings.headers };
    this.endpoint = new Endpoint(new URL(settings.baseUrl), headers, deps.clock);
  }

  health = (): Health => ({ up: true });
  start = (): Promise<void> => Promise.resolve();
  close = (): Promise<void> => Promise.resolve(this.endpoint.close());

  async read(target: string, _: unknown, { timeoutMs, signal }: RequestOptions): Promise<Attempt> {
    const url = below(this.endpoint.url, target);
    if (!url) return { end: "never_left", detail: "the path would leave the upstream's base path", unusable: true };
    const handle = new RequestHandle();
    const attempt = await within(this.deps.clock, timeoutMs, this.get(url, handle), signal);
    if (attempt) return attempt;
    handle.abort();
    return { end: "timed_out", detail: `no answer within ${formatDuration(timeoutMs)}` };
  }

  private async get(url: URL, handle: RequestHandle): Promise<Attempt> {
    const response = await this.endpoint.send({ method: "GET", url, headers: {} }, handle);
    if ("end" in response) return response;
    const body = await readBody(response, this.settings.maxBytes, "max_bytes");
    if (typeof body !== "string") return body;
    const hasNextPage = /\brel="?next\b/i.test(String(response.headers.link));
    return { end: "answered", result: { structuredContent: jsonOrText(body), ...(hasNextPage && { hasNextPage }) } };
  }
}

/** Some servers decode `%2F` before they resolve `..`, and some take `..;` or a backslash, so all of those are refused. */
function below(base: URL, target: string): URL | undefined {
  const [path = "", ...query] = target.split("?");
  const segments = path.replaceAll(/%2e/gi, ".").split(/[/\\]|%2f|%5c/i);
  if (segments.some((segment) => /^\.\.?(?:$|;|%3b)/i.test(segment))) return undefined;
  const url = new URL(base);
  const root = base.pathname.replace(/\/$/, "");
  if (path !== "") url.pathname = `${root}/${path.replace(/^\//, "")}`;
  url.search = [base.search.slice(1), query.join("?")].filter(Boolean).join("&");
  return `${url.pathname}/`.startsWith(`${root}/`) ? url : undefined;
}
