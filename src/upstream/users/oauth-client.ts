import {
  type FetchLike,
  OAuthError,
  type OAuthClientInformationMixed,
  refreshAuthorization,
} from "@modelcontextprotocol/client";
import { fetchOnce } from "../../base/http.js";
import { messageOf } from "../../base/problem.js";
import type { UserAuth } from "../../config/user-auth.js";
import { fitsInHeader, TOKEN_TIMEOUT_MS, type TokenFailure, type Tokens } from "../http/token-request.js";
import type { Grant } from "./grant.js";

export const fetchFn: FetchLike = (url, { method = "GET", headers, body } = {}) =>
  fetchOnce(String(url), {
    method,
    headers: new Headers(headers),
    body,
    signal: AbortSignal.timeout(TOKEN_TIMEOUT_MS),
  });

/** The client of readback.yaml, if it names one. */
export function configuredClient(userAuth: UserAuth): OAuthClientInformationMixed | undefined {
  if (userAuth.kind !== "oauth" || userAuth.clientId === undefined) return undefined;
  return { client_id: userAuth.clientId, ...(userAuth.clientSecret && { client_secret: userAuth.clientSecret }) };
}

/** Never rejects. */
export async function refresh(
  userAuth: UserAuth,
  { server, refreshToken }: Grant,
): Promise<Tokens | (TokenFailure & { final: boolean })> {
  if (!server || !refreshToken) return { why: "there is no refresh token", final: true };
  const configured = configuredClient(userAuth);
  // The operator may have rotated the secret since.
  const isConfigured = configured?.client_id === server.client.client_id;
  const clientInformation = isConfigured ? configured : server.client;
  const { metadata, resource } = server;
  try {
    return usable(
      await refreshAuthorization(server.url, { metadata, clientInformation, refreshToken, resource, fetchFn }),
    );
  } catch (error) {
    const refused = error instanceof OAuthError ? error.code : undefined;
    const final = refused === "invalid_grant" || (refused === "invalid_client" && !isConfigured);
    return { why: `OAuth token refresh failed: ${reasonOf(error)}`, refused, final };
  }
}

export function usable(tokens: Tokens): Tokens {
  if (!fitsInHeader(tokens.access_token)) throw new Error("the access token is not printable ASCII");
  return tokens;
}

export function reasonOf(error: unknown): string {
  const message = messageOf(error);
  return error instanceof OAuthError && !message.includes(error.code) ? `${error.code}: ${message}` : message;
}
