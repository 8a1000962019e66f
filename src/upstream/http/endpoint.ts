import type { IncomingMessage } from "node:http";
import type { Clock } from "../../base/clock.js";
import { maskSecrets } from "../../redaction/secrets.js";
import type { Failure } from "../attempt.js";
import { type RequestHandle, type Headers, HttpClient, type HttpRequest, lowerCased } from "./client.js";
import type { ClientCredentials } from "./oauth.js";
import { httpError, isSuccess } from "./response.js";

/** An upstream's address with its credentials. */
export class Endpoint {
  private readonly client: HttpClient;
  private readonly headers: Headers;

  constructor(
    readonly url: URL,
    headers: Headers,
    private readonly clock: Clock,
    private readonly oauth?: ClientCredentials,
    private readonly onToken?: (token: string) => void,
  ) {
    this.client = new HttpClient(url);
    this.headers = lowerCased(headers);
  }

  /** A response comes back only if its status is 2xx. */
  async send(request: HttpRequest, flight: RequestHandle): Promise<IncomingMessage | Failure> {
    const token = this.oauth && (await this.oauth.current());
    if (typeof token === "object") return token;
    if (token) this.onToken?.(token);
    const headers = { ...this.headers, ...request.headers, ...(token && { authorization: `Bearer ${token}` }) };
    const response = await this.client.send({ ...request, headers }, flight);
    if ("end" in response || isSuccess(response)) return response;
    const error = await httpError(response, this.clock.now());
    if (token === undefined) return error;
    if (error.status === 401) this.oauth?.refused(token);
    return { ...error, body: maskSecrets(error.body, [token]) };
  }

  close(): void {
    this.client.close();
  }
}
