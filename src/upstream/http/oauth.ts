import type { ClientAuth } from "openid-client";
import { clientSecretBasic } from "../../base/basic-auth.js";
import type { Clock } from "../../base/clock.js";
import { fetchOnce } from "../../base/http.js";
import { isObject } from "../../base/json.js";
import { messageOf } from "../../base/problem.js";
import type { RemoteUpstream } from "../../config/settings.js";
import { type Failure, neverLeft } from "../attempt.js";
import { jsonOrText } from "../result.js";

const TOKEN_TIMEOUT_SECONDS = 10;
const DEFAULT_LIFETIME_SECONDS = 3600;
const REFUSALS = [400, 401, 403];
/** A token is renewed this long before its end, or half-way if it is short-lived. */
const RENEW_EARLY_MS = 60_000;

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

  /** Servers must take HTTP Basic, but some register a client for the form body only. */
  private async fetch(): Promise<string | Failure> {
    const { ClientSecretPost } = await import("openid-client");
    const { clientId, clientSecret } = this.oauth;
    const first = await this.requestToken(clientSecretBasic(clientId, clientSecret));
    const refused = typeof first === "object" && first.end === "http_error";
    return refused ? this.requestToken(ClientSecretPost(clientSecret)) : first;
  }

  private async requestToken(authenticate: ClientAuth): Promise<string | Failure> {
    const oauth = await import("openid-client");
    const { tokenUrl, clientId, scope, resource = this.resource } = this.oauth;
    const server = { issuer: new URL(tokenUrl).origin, token_endpoint: tokenUrl };
    const config = new oauth.Configuration(server, clientId, undefined, authenticate);
    // The operator chose the URL's scheme.
    oauth.allowInsecureRequests(config);
    config.timeout = TOKEN_TIMEOUT_SECONDS;
    let failed: { status: number; body: string } | undefined;
    config[oauth.customFetch] = async (url, init) => {
      const response = await fetchOnce(url, init);
      const body = await response.text();
      if (!response.ok) failed = { status: response.status, body };
      return Response.json(usedFields(body), { status: response.ok ? 200 : 400 });
    };
    const askedAtMs = this.clock.now();
    try {
      const grant = await oauth.clientCredentialsGrant(config, {
        ...(resource && { resource }),
        ...(scope && { scope }),
      });
      if (!/^[\x21-\x7e]+$/.test(grant.access_token)) throw new Error("the access token is not printable ASCII");
      const lifeMs = (grant.expires_in ?? DEFAULT_LIFETIME_SECONDS) * 1000;
      this.token = { value: grant.access_token, renewAtMs: askedAtMs + lifeMs - Math.min(RENEW_EARLY_MS, lifeMs / 2) };
      return grant.access_token;
    } catch (error) {
      const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
      const why = `OAuth token request failed: ${failed ? `HTTP ${failed.status} ${failed.body}` : messageOf(cause)}`;
      return failed && REFUSALS.includes(failed.status)
        ? { end: "http_error", status: 401, body: why }
        : neverLeft(why);
    }
  }
}

/** Issuers leave out `token_type`, or add an ID token that cannot be checked without an issuer's name. Neither matters here. */
function usedFields(body: string): object {
  const grant = jsonOrText(body);
  if (!isObject(grant)) return {};
  const seconds = Number(grant.expires_in);
  return { access_token: grant.access_token, token_type: "bearer", ...(seconds > 0 && { expires_in: seconds }) };
}
