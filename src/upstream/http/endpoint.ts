import type { Clock } from "../../base/clock.js";
import {
  HttpClient,
  type HttpHeaders,
  type HttpRequest,
  type HttpResponse,
  isSuccess,
  type RequestHandle,
} from "../../base/http.js";
import { messageOf } from "../../base/problem.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { type Failure, lost, neverLeft } from "../attempt.js";
import type { Credential } from "../provider.js";
import { httpError } from "./response.js";

const MAX_REDIRECTS = 5;

export interface EndpointRequest extends HttpRequest {
  /** Lets a redirect within the origin be followed, and hears where it leads. Never set it for what may write. */
  onRedirect?: ((url: URL) => void) | undefined;
  credential?: Credential | undefined;
}

/** An upstream's address with its credentials. */
export class Endpoint {
  private readonly client = new HttpClient();
  private readonly headers: HttpHeaders;

  constructor(
    readonly url: URL,
    headers: HttpHeaders,
    private readonly clock: Clock,
    private readonly credential?: Credential,
    private readonly onToken?: (token: string) => void,
  ) {
    this.headers = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
  }

  /** A response comes back only if its status is 2xx. Never rejects. */
  async send(request: EndpointRequest, handle: RequestHandle, redirects = 0): Promise<HttpResponse | Failure> {
    const credential = request.credential ?? this.credential;
    const token = credential && (await credential.current());
    if (typeof token === "object") return token;
    if (token) this.onToken?.(token);
    const proof = token && (credential?.headersFor?.(token) ?? { authorization: `Bearer ${token}` });
    const headers = { ...this.headers, ...request.headers, ...proof };
    const response = await this.client.send({ ...request, headers }, handle).catch((error: NodeJS.ErrnoException) => {
      const cause = messageOf(error) || (error.code ?? "no reason given");
      return handle.left
        ? lost(`the connection broke before an answer came (${cause})`)
        : neverLeft(`could not connect (${cause})`);
    });
    if ("end" in response || isSuccess(response)) return response;
    const error = await httpError(response, this.clock.now());
    const url = request.onRedirect && redirects < MAX_REDIRECTS && sameOriginRedirect(request, response);
    if (url) {
      request.onRedirect?.(url);
      return this.send({ ...request, url }, handle, redirects + 1);
    }
    if (token === undefined) return error;
    if (error.status === 401) credential?.refused(token);
    return { ...error, body: maskSecrets(error.body, [token]) };
  }

  close(): void {
    this.client.close();
  }
}

/** Credentials go to the configured origin only. */
function sameOriginRedirect(
  { method, url: from }: HttpRequest,
  { status, headers: { location } }: HttpResponse,
): URL | undefined {
  // Only a 307 or 308 keeps any other method.
  const follows = method === "GET" ? [301, 302, 303, 307, 308] : [307, 308];
  if (!follows.includes(status) || typeof location !== "string" || !URL.canParse(location, from.href)) return undefined;
  const url = new URL(location, from);
  return url.origin === from.origin ? url : undefined;
}
