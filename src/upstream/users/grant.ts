import type { AuthorizationServerMetadata, OAuthClientInformationMixed } from "@modelcontextprotocol/client";
import { decodeJwt } from "jose/jwt/decode";
import type { HttpUpstream, RemoteUpstream, UpstreamSettings } from "../../config/settings.js";
import type { UserAuth } from "../../config/user-auth.js";
import { renewAfterMs, type Tokens } from "../http/token-request.js";

export type PerUserUpstream = (RemoteUpstream | HttpUpstream) & { userAuth: UserAuth };

export function isPerUser(upstream: UpstreamSettings | undefined): upstream is PerUserUpstream {
  return upstream !== undefined && "userAuth" in upstream && upstream.userAuth !== undefined;
}

export function addressOf(upstream: PerUserUpstream): URL {
  return new URL(upstream.kind === "remote" ? upstream.url : upstream.baseUrl);
}

/** Where a person signed in, so that a refresh needs no discovery and can go nowhere else. */
export interface AuthorizationServer {
  url: string;
  metadata: AuthorizationServerMetadata | undefined;
  resource: string | undefined;
  client: OAuthClientInformationMixed;
  /** The id under which the client is stored, if the proxy registered it. */
  registration?: string | undefined;
}

/** One user's credential for one upstream. It is stored as JSON, encrypted. */
export interface Grant {
  /** It stays through refreshes, and changes when the user connects again. */
  id: string;
  connectedAtMs: number;
  /** Empty until the first exchange. */
  accessToken: string;
  renewAtMs?: number | undefined;
  expiresAtMs?: number | undefined;
  refreshToken?: string | undefined;
  /** For a token exchange: the user's own token, which a held call may need after the user has left. */
  subjectToken?: string | undefined;
  server?: AuthorizationServer | undefined;
}

export type NewGrant = Omit<Grant, "id" | "connectedAtMs">;

/** Why a user has no usable credential. `signed_out`: there is no live token of theirs to exchange. */
export interface NoGrant {
  problem: "not_connected" | "expired" | "refused" | "signed_out" | "unavailable";
  detail?: string;
}

export function fromTokens({ access_token, refresh_token, expires_in }: Tokens, askedAtMs: number): NewGrant {
  const lifeMs = expires_in === undefined || expires_in <= 0 ? undefined : expires_in * 1000;
  return {
    accessToken: access_token,
    renewAtMs: lifeMs && askedAtMs + renewAfterMs(lifeMs),
    expiresAtMs: lifeMs && askedAtMs + lifeMs,
    ...(refresh_token && { refreshToken: refresh_token }),
  };
}

export function secretsOf({ accessToken, refreshToken, subjectToken, server }: NewGrant): string[] {
  return [accessToken, refreshToken, subjectToken, server?.client.client_secret].flatMap((each) => each || []);
}

/** Undefined for a token that does not say. */
export function expiryOf(token: string): number | undefined {
  try {
    const { exp } = decodeJwt(token);
    return exp === undefined ? undefined : exp * 1000;
  } catch {
    return undefined;
  }
}
