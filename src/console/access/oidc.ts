import * as client from "openid-client";
import { clientSecretBasic } from "../../base/basic-auth.js";
import { fetchOnce } from "../../base/http.js";
import type { Log } from "../../base/log.js";
import { messageOf } from "../../base/problem.js";
import { isLoopback } from "../../config/read-settings.js";
import type { OidcSettings } from "../../config/settings.js";

const TIMEOUT_SECONDS = 10;

/** State that the browser keeps during the redirect. It binds the provider's response to that browser. */
export type Attempt = { state: string; nonce: string; verifier: string };

/** The authorization code flow, with PKCE. */
export class Provider {
  #configuration: client.Configuration | undefined;

  constructor(
    private readonly settings: OidcSettings,
    private readonly log: Log,
  ) {}

  async begin(redirectUri: string): Promise<{ url: URL; attempt: Attempt }> {
    const attempt = {
      state: client.randomState(),
      nonce: client.randomNonce(),
      verifier: client.randomPKCECodeVerifier(),
    };
    const url = client.buildAuthorizationUrl(await this.#discover(), {
      redirect_uri: redirectUri,
      scope: this.settings.scope,
      state: attempt.state,
      nonce: attempt.nonce,
      code_challenge: await client.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: "S256",
    });
    return { url, attempt };
  }

  /** The claims of whoever came back to `url`. */
  async finish(url: URL, { state, nonce, verifier }: Attempt): Promise<Record<string, unknown>> {
    const configuration = await this.#discover();
    const tokens = await client.authorizationCodeGrant(configuration, url, {
      expectedState: state,
      expectedNonce: nonce,
      pkceCodeVerifier: verifier,
      idTokenExpected: true,
    });
    const claims = tokens.claims();
    if (!claims) throw new Error("the provider sent no ID token");
    const { idClaim, rolesClaim } = this.settings;
    if ((idClaim in claims && rolesClaim in claims) || !configuration.serverMetadata().userinfo_endpoint) return claims;
    // Many providers keep e-mail addresses and groups out of the ID token. Without them a person can only do less.
    const more = await client
      .fetchUserInfo(configuration, tokens.access_token, claims.sub)
      .catch((error: unknown) => this.log.warn({ why: messageOf(error) }, "OIDC UserInfo request failed"));
    return { ...more, ...claims };
  }

  /** Discovered on first use, so that an unavailable provider blocks neither startup nor sign-in by key. */
  async #discover(): Promise<client.Configuration> {
    if (this.#configuration) return this.#configuration;
    const { clientId, clientSecret } = this.settings;
    const issuer = new URL(this.settings.issuer);
    const local = isLoopback(issuer.hostname.replace(/^\[|\]$/g, ""));
    const options = {
      [client.customFetch]: fetchOnce,
      timeout: TIMEOUT_SECONDS,
      execute: local ? [client.allowInsecureRequests] : [],
    };
    const authenticate: client.ClientAuth = (server, ...rest) =>
      authenticationFor(server, clientId, clientSecret)(server, ...rest);
    return (this.#configuration = await client.discovery(issuer, clientId, undefined, authenticate, options));
  }
}

/** Basic is the standard's default, and some providers take nothing else. */
function authenticationFor(
  server: client.ServerMetadata,
  clientId: string,
  secret: string | undefined,
): client.ClientAuth {
  if (secret === undefined) return client.None();
  const takesBasic = server.token_endpoint_auth_methods_supported?.includes("client_secret_basic") ?? true;
  return takesBasic ? clientSecretBasic(clientId, secret) : client.ClientSecretPost(secret);
}
