import type { ClientAuth } from "openid-client";
import { clientSecretBasic } from "../../base/basic-auth.js";
import { fetchOnce } from "../../base/http.js";
import { isObject } from "../../base/json.js";
import { messageOf } from "../../base/problem.js";
import { jsonOrText } from "../result.js";

export const TOKEN_TIMEOUT_MS = 10_000;
const REFUSALS = [400, 401, 403];
/** A token is renewed this long before its end, or half-way if it is short-lived. */
const RENEW_EARLY_MS = 60_000;

type TokenClient = { tokenUrl: string; clientId: string; clientSecret: string };
export type Tokens = { access_token: string; refresh_token?: string | undefined; expires_in?: number | undefined };
/** `refused` is set if the server said no, and holds its OAuth error code. */
export type TokenFailure = { why: string; refused?: string | undefined };

export function renewAfterMs(lifeMs: number): number {
  return lifeMs - Math.min(RENEW_EARLY_MS, lifeMs / 2);
}

export function fitsInHeader(token: string): boolean {
  return /^[\x21-\x7e]+$/.test(token);
}

/** Servers must take HTTP Basic, but some register a client for the form body only. Never rejects. */
export async function requestToken(
  client: TokenClient,
  grantType: string,
  parameters: Record<string, string>,
): Promise<Tokens | TokenFailure> {
  const { ClientSecretPost } = await import("openid-client");
  const { clientId, clientSecret } = client;
  const ask = (authenticate: ClientAuth) => send(client, authenticate, grantType, parameters);
  const first = await ask(clientSecretBasic(clientId, clientSecret));
  const mayBeMethod = "why" in first && first.refused !== undefined && first.refused !== "invalid_grant";
  if (!mayBeMethod) return first;
  const second = await ask(ClientSecretPost(clientSecret));
  return "why" in second && second.refused === "invalid_client" ? first : second;
}

async function send(
  { tokenUrl, clientId }: TokenClient,
  authenticate: ClientAuth,
  grantType: string,
  parameters: Record<string, string>,
): Promise<Tokens | TokenFailure> {
  const oauth = await import("openid-client");
  const server = { issuer: new URL(tokenUrl).origin, token_endpoint: tokenUrl };
  const config = new oauth.Configuration(server, clientId, undefined, authenticate);
  // The operator chose the URL's scheme.
  oauth.allowInsecureRequests(config);
  config.timeout = TOKEN_TIMEOUT_MS / 1000;
  let failed: { status: number; body: string } | undefined;
  config[oauth.customFetch] = async (url, init) => {
    const response = await fetchOnce(url, init);
    const body = await response.text();
    if (!response.ok) failed = { status: response.status, body };
    return Response.json(usedFields(body), { status: response.ok ? 200 : 400 });
  };
  try {
    const tokens = await oauth.genericGrantRequest(config, grantType, parameters);
    if (!fitsInHeader(tokens.access_token)) throw new Error("the access token is not printable ASCII");
    return tokens;
  } catch (error) {
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    const why = `OAuth token request failed: ${failed ? `HTTP ${failed.status} ${failed.body}` : messageOf(cause)}`;
    return { why, refused: failed && REFUSALS.includes(failed.status) ? errorCode(failed.body) : undefined };
  }
}

function errorCode(body: string): string {
  const answer = jsonOrText(body);
  return isObject(answer) && typeof answer.error === "string" ? answer.error : "";
}

/** Issuers leave out `token_type`, or add an ID token that cannot be checked without an issuer's name. Neither matters here. */
function usedFields(body: string): object {
  const grant = jsonOrText(body);
  if (!isObject(grant)) return {};
  const { access_token, refresh_token } = grant;
  const seconds = Number(grant.expires_in);
  return {
    access_token,
    token_type: "bearer",
    ...(seconds > 0 && { expires_in: seconds }),
    ...(refresh_token && { refresh_token }),
  };
}
