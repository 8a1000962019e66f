import { formatDuration } from "../../base/duration.js";
import { type HttpRequest, type HttpResponse, RequestHandle } from "../../base/http.js";
import type { HttpUpstream } from "../../config/settings.js";
import { type Failure, neverLeft, NO_USER } from "../attempt.js";
import type { Attempt, Health, RecordSource, RequestOptions } from "../connection.js";
import type { ConnectionDeps } from "../deps.js";
import { Endpoint, type EndpointRequest } from "../http/endpoint.js";
import { readBody } from "../http/response.js";
import { jsonOrText } from "../result.js";
import { within } from "../within.js";

/** In a result's `_meta`: a Link header said that the list goes on. */
export const NEXT_PAGE_KEY = "readback/has-next-page";

export type HttpAnswer = Omit<HttpResponse, "body"> & { body: string; hasNextPage: boolean };

/** An HTTP API that lookups read. It has no address that is known to be safe to probe, so only the breaker calls it out. */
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

  async read(target: string, _: unknown, options: RequestOptions): Promise<Attempt> {
    const answer = await this.exchange({ method: "GET", target, headers: {} }, options);
    if ("end" in answer) return answer;
    const paging = answer.hasNextPage && { _meta: { [NEXT_PAGE_KEY]: true } };
    return { end: "answered", result: { structuredContent: jsonOrText(answer.body), body: answer.body, ...paging } };
  }

  /** Sends the request at most once. The configured headers outrank its own. */
  protected async exchange(
    { target, headers: own, ...request }: Omit<HttpRequest, "url"> & { target: string },
    { timeoutMs, signal, credential, purpose }: RequestOptions,
  ): Promise<HttpAnswer | Failure> {
    if (this.settings.userAuth && !credential) return NO_USER;
    const url = below(this.endpoint.url, target);
    if (!url) return { end: "never_left", detail: "the path would leave the upstream's base path", unusable: true };
    const configured = Object.keys(this.settings.headers).map((name) => name.toLowerCase());
    const headers = Object.fromEntries(Object.entries(own).filter(([name]) => !configured.includes(name)));
    const handle = new RequestHandle();
    let moved = url;
    const onRedirect = request.method === "GET" && purpose !== "call" ? (to: URL) => void (moved = to) : undefined;
    const answer = await within(
      this.deps.clock,
      timeoutMs,
      this.send({ ...request, url, headers, credential, onRedirect }, handle),
      signal,
    );
    if (answer) return isElsewhere(url, moved) ? onlyIfRecord(answer) : answer;
    handle.abort();
    const limit = formatDuration(timeoutMs);
    return handle.left
      ? { end: "timed_out", detail: `no answer within ${limit}` }
      : neverLeft(`could not connect within ${limit}`);
  }

  private async send(request: EndpointRequest, handle: RequestHandle): Promise<HttpAnswer | Failure> {
    const response = await this.endpoint.send(request, handle);
    if ("end" in response) return response;
    const body = await readBody(response, this.settings.maxBytes, "max_bytes");
    if (typeof body !== "string") return body;
    const { status, headers } = response;
    return { status, headers, body, hasNextPage: /\brel="?next\b/i.test(String(headers.link)) };
  }
}

function isElsewhere(asked: URL, answered: URL): boolean {
  return asked.pathname.replace(/\/$/, "") !== answered.pathname.replace(/\/$/, "");
}

/** A redirect may lead to a sign-in page, or to a page that is missing. Neither says anything about the record. */
function onlyIfRecord(answer: HttpAnswer | Failure): HttpAnswer | Failure {
  const isPage =
    "end" in answer
      ? answer.end === "http_error" && [404, 410].includes(answer.status)
      : typeof jsonOrText(answer.body) === "string";
  return isPage
    ? { end: "lost", detail: "it was redirected to something that is not a record", unusable: true }
    : answer;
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
