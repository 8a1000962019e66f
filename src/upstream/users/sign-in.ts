import {
  checkResourceAllowed,
  discoverAuthorizationServerMetadata,
  discoverOAuthServerInfo,
  exchangeAuthorization,
  extractWWWAuthenticateParams,
  OAuthError,
  type OAuthClientInformationMixed,
  type OAuthServerInfo,
  registerClient,
  startAuthorization,
} from "@modelcontextprotocol/client";
import { sha256 } from "../../base/json.js";
import { systemRandom } from "../../base/random.js";
import { cut } from "../../base/visible.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { deleteSealedValue, findSealedValue, putSealedValue } from "../../store/sealed-values.js";
import type { Store } from "../../store/store.js";
import { addressOf, type AuthorizationServer, fromTokens, type NewGrant, type PerUserUpstream } from "./grant.js";
import { configuredClient, fetchFn, reasonOf, usable } from "./oauth-client.js";

const REASON_LENGTH = 300;

/** What must be kept, out of everyone else's reach, while the person is at the authorization server. */
export interface SignInAttempt {
  state: string;
  verifier: string;
  redirectUri: string;
  issuer: string;
  client: OAuthClientInformationMixed;
}

type Discovered = Omit<AuthorizationServer, "client"> & { scope: string | undefined };

/** The authorization code flow with PKCE, as MCP specifies it. With no store, each attempt registers a client. */
export class OAuthSignIn {
  constructor(
    private readonly upstream: PerUserUpstream,
    private readonly store?: Store,
  ) {}

  /** Whether the upstream leads to an authorization server. */
  isOffered(): Promise<boolean> {
    return this.discover().then(
      ({ metadata, resource }) => metadata !== undefined || resource !== undefined,
      () => false,
    );
  }

  async begin(redirectUri: string): Promise<{ url: URL; attempt: SignInAttempt }> {
    const server = await this.discover();
    const client = configuredClient(this.upstream.userAuth) ?? (await this.register(server, redirectUri));
    const state = systemRandom.hex();
    const { metadata, scope, resource } = server;
    const options = { metadata, clientInformation: client, redirectUrl: redirectUri, scope, state, resource };
    const { authorizationUrl: url, codeVerifier: verifier } = await startAuthorization(server.url, options);
    if (!/^https?:$/.test(url.protocol)) throw new Error("the authorization endpoint is not an HTTP URL");
    return { url, attempt: { state, verifier, redirectUri, issuer: server.url, client } };
  }

  /** `answer` is the query with which the person came back. */
  async finish(attempt: SignInAttempt, answer: Record<string, string | undefined>): Promise<NewGrant> {
    const { code, state, iss, error } = answer;
    if (state !== attempt.state) throw new Error("the answer belongs to another sign-in");
    if (!code)
      throw new Error(
        error === "access_denied" ? "access was denied" : `the server said ${cut(error ?? "nothing", 80)}`,
      );
    const { url, metadata, resource } = await this.discover();
    if (url !== attempt.issuer) throw new Error("the upstream has changed its authorization server");
    const { client, verifier: codeVerifier, redirectUri } = attempt;
    const registration = this.registrationId(url, redirectUri);
    const askedAtMs = this.store?.now() ?? Date.now();
    const options = { metadata, clientInformation: client, codeVerifier, redirectUri, resource, iss, fetchFn };
    try {
      const tokens = usable(await exchangeAuthorization(url, { ...options, authorizationCode: code }));
      return { ...fromTokens(tokens, askedAtMs), server: { url, metadata, resource, client, registration } };
    } catch (failure) {
      if (failure instanceof OAuthError && failure.code === "invalid_client")
        await this.store?.write((tx) => deleteSealedValue(tx, registration));
      const why = maskSecrets(reasonOf(failure), [code, codeVerifier, client.client_secret ?? ""]);
      // oxlint-disable-next-line preserve-caught-error -- it may quote a secret
      throw new Error(`OAuth token request failed: ${cut(why, REASON_LENGTH)}`);
    }
  }

  private async discover(): Promise<Discovered> {
    const { userAuth } = this.upstream;
    const { issuer, scope: wanted } = userAuth.kind === "oauth" ? userAuth : { issuer: undefined, scope: undefined };
    const { origin, pathname } = addressOf(this.upstream);
    const address = origin + pathname;
    const challenge = this.upstream.kind === "remote" ? await challengeOf(address) : {};
    const { resourceMetadataUrl } = challenge;
    const found = await discoverOAuthServerInfo(address, { resourceMetadataUrl, fetchFn }).catch(
      (error: unknown): OAuthServerInfo => {
        if (issuer === undefined) throw error;
        return { authorizationServerUrl: issuer };
      },
    );
    const resource = found.resourceMetadata?.resource;
    // Otherwise an upstream could obtain a token that is meant for another server.
    if (resource !== undefined && !checkResourceAllowed({ requestedResource: address, configuredResource: resource }))
      throw new Error(`the upstream's OAuth metadata is for another resource, ${cut(resource, 200)}`);
    const metadata =
      issuer === undefined
        ? found.authorizationServerMetadata
        : await discoverAuthorizationServerMetadata(issuer, { fetchFn });
    const asked = challenge.scope ?? found.resourceMetadata?.scopes_supported?.join(" ");
    // A held call may run tomorrow, which takes a refresh token.
    const offline = metadata?.scopes_supported?.includes("offline_access") && !asked?.includes("offline_access");
    const scope = wanted ?? (asked && offline ? `${asked} offline_access` : asked);
    return { url: issuer ?? found.authorizationServerUrl, metadata, resource, scope };
  }

  private async register(
    { url, metadata, scope }: Discovered,
    redirectUri: string,
  ): Promise<OAuthClientInformationMixed> {
    const { store } = this;
    const id = this.registrationId(url, redirectUri);
    const stored = store && (await findSealedValue(store, id));
    const known = stored === undefined ? undefined : (JSON.parse(stored) as OAuthClientInformationMixed);
    if (known && (known.client_secret_expires_at || Infinity) * 1000 > Date.now()) return known;
    if (metadata && !metadata.registration_endpoint)
      throw new Error(
        `the authorization server registers no clients; register ${redirectUri} there, and set client_id`,
      );
    const methods = metadata?.token_endpoint_auth_methods_supported ?? ["none"];
    const clientMetadata = {
      client_name: "Readback",
      redirect_uris: [redirectUri],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: ["none", "client_secret_basic", "client_secret_post"].find((each) =>
        methods.includes(each),
      ),
    };
    const registered = await registerClient(url, { metadata, clientMetadata, scope, fetchFn });
    const { client_id, client_secret, client_secret_expires_at, token_endpoint_auth_method } = registered;
    const client = { client_id, client_secret, client_secret_expires_at, token_endpoint_auth_method };
    await store?.write((tx) => putSealedValue(tx, id, JSON.stringify(client)));
    return client;
  }

  private registrationId(issuer: string, redirectUri: string): string {
    const { name, userAuth } = this.upstream;
    return `oauth-client:${sha256(JSON.stringify([name, issuer, redirectUri, "scope" in userAuth && userAuth.scope]))}`;
  }
}

/** What an MCP server says to a request with no token. */
async function challengeOf(address: string): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" });
  return fetchFn(address, { method: "POST", headers, body }).then(extractWWWAuthenticateParams, () => ({}));
}
