import { z } from "zod";
import type { Clock } from "../../base/clock.js";
import type { RemoteUpstream } from "../../config/settings.js";
import { type Failure, neverLeft, wordsOf } from "../attempt.js";
import { within } from "../within.js";
import { RequestHandle, type Headers, HttpClient } from "./client.js";
import { httpError, isSuccess, readBody } from "./response.js";

const TOKEN_TIMEOUT_MS = 10_000;
const TOKEN_BYTES = 256 * 1024;
/** A token is renewed this long before its end, or half-way if it is short-lived. */
const RENEW_EARLY_MS = 60_000;

const grantSchema = z.object({
  access_token: z.string().regex(/^[\x21-\x7e]+$/),
  expires_in: z.coerce.number().positive().catch(3600),
});

/** OAuth client credentials. A token is renewed before a request is sent, because a request is never sent again. */
export class ClientCredentials {
  private token: { value: string; renewAtMs: number } | undefined;
  private fetching: Promise<string | Failure> | undefined;

  constructor(
    private readonly oauth: NonNullable<RemoteUpstream["oauth"]>,
    private readonly resource: string,
    private readonly clock: Clock,
  ) {}

  async current(): Promise<string | Failure> {
    if (this.token && this.clock.now() < this.token.renewAtMs) return this.token.value;
    return (this.fetching ??= this.fetch().finally(() => (this.fetching = undefined)));
  }

  refused(value: string): void {
    if (this.token?.value === value) this.token = undefined;
  }

  private async fetch(): Promise<string | Failure> {
    const client = new HttpClient(new URL(this.oauth.tokenUrl));
    const end = await within(this.clock, TOKEN_TIMEOUT_MS, this.authenticate(client));
    client.close();
    if (typeof end === "string") return end;
    const why = `no OAuth token could be had: ${end ? wordsOf(end) : "the token endpoint did not answer"}`;
    return isRefusal(end) ? { end: "http_error", status: 401, body: why } : neverLeft(why);
  }

  /** Servers must take HTTP Basic, but some register a client for the form body only. */
  private async authenticate(client: HttpClient): Promise<string | Failure> {
    const { clientId, clientSecret } = this.oauth;
    const basic = btoa(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`);
    const first = await this.ask(client, { authorization: `Basic ${basic}` }, {});
    return isRefusal(first) ? this.ask(client, {}, { client_id: clientId, client_secret: clientSecret }) : first;
  }

  private async ask(client: HttpClient, auth: Headers, fields: Record<string, string>): Promise<string | Failure> {
    const { tokenUrl, scope } = this.oauth;
    const form = { grant_type: "client_credentials", resource: this.resource, ...(scope && { scope }), ...fields };
    const headers = { "content-type": "application/x-www-form-urlencoded", accept: "application/json", ...auth };
    const askedAtMs = this.clock.now();
    const body = new URLSearchParams(form).toString();
    const response = await client.send({ method: "POST", url: new URL(tokenUrl), headers, body }, new RequestHandle());
    if ("end" in response) return response;
    if (!isSuccess(response)) return httpError(response, this.clock.now());
    const text = await readBody(response, TOKEN_BYTES);
    if (typeof text !== "string") return text;
    try {
      const grant = grantSchema.parse(JSON.parse(text));
      const lifeMs = grant.expires_in * 1000;
      this.token = { value: grant.access_token, renewAtMs: askedAtMs + lifeMs - Math.min(RENEW_EARLY_MS, lifeMs / 2) };
      return grant.access_token;
    } catch {
      return neverLeft("its answer holds no access_token");
    }
  }
}

function isRefusal(end: string | Failure | undefined): boolean {
  return typeof end === "object" && end.end === "http_error" && [400, 401, 403].includes(end.status);
}
