import { z } from "zod";
import type { Document } from "./document.js";
import { text } from "./fields.js";

/** How each user's own credential for an upstream is obtained. */
export type UserAuth = OAuthSignIn | PastedToken | TokenExchange;

export interface OAuthSignIn {
  kind: "oauth";
  issuer: string | undefined;
  clientId: string | undefined;
  clientSecret: string | undefined;
  scope: string | undefined;
}

export interface PastedToken {
  kind: "token";
  header: string;
  prefix: string;
}

export interface TokenExchange {
  kind: "exchange";
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  audience: string | undefined;
  scope: string | undefined;
}

const url = z
  .string()
  .refine((value) => /^https?:\/\//i.test(value) && URL.canParse(value), "must be a URL; start it with https://");

export const userAuthSchema = z.strictObject({
  oauth: z
    .strictObject({
      client_id: text.optional().describe("Default: the proxy registers itself with the authorization server."),
      client_secret: text.optional(),
      scope: text.optional().describe("Default: the scopes that the upstream asks for."),
      issuer: url.optional().describe("The authorization server. Default: the one that the upstream names."),
    })
    .optional()
    .describe("Each person signs in to the upstream."),
  token: z
    .strictObject({
      header: z
        .string()
        .regex(/^[\w!#$%&'*+.^`|~-]+$/, "is not a header's name")
        .optional()
        .describe("Default: Authorization."),
      prefix: z
        .string()
        .regex(/^[ -~]*$/, "holds a character that a header cannot carry")
        .optional()
        .describe("Put before the token. Default: Bearer in Authorization, and nothing in another header."),
    })
    .optional()
    .describe("Each person pastes a token of their own."),
  exchange: z
    .strictObject({
      token_url: url,
      client_id: text,
      client_secret: text,
      audience: text.optional(),
      scope: text.optional(),
    })
    .optional()
    .describe("The caller's JWT is exchanged for a token for the upstream (RFC 8693)."),
});

type Entry = { user_auth?: z.output<typeof userAuthSchema> | undefined; oauth?: unknown };

export function userAuthOf(document: Document, name: string, entry: Entry): UserAuth | undefined {
  if (!entry.user_auth) return undefined;
  const path = ["upstreams", name, "user_auth"];
  const { oauth, token, exchange } = entry.user_auth;
  if ([oauth, token, exchange].filter(Boolean).length !== 1)
    document.report(path, "user_auth must be of one kind", "give it one of oauth: {}, token: {} and exchange");
  if (entry.oauth) document.report(path, '"user_auth" does not go with "oauth", a shared account', "remove one");
  if (exchange) {
    const { token_url: tokenUrl, client_id: clientId, client_secret: clientSecret, audience, scope } = exchange;
    return { kind: "exchange", tokenUrl, clientId, clientSecret, audience, scope };
  }
  if (oauth) {
    const { issuer, client_id: clientId, client_secret: clientSecret, scope } = oauth;
    if (clientSecret !== undefined && clientId === undefined)
      document.report([...path, "oauth"], "client_secret needs a client_id", "add it, or remove the secret");
    return { kind: "oauth", issuer, clientId, clientSecret, scope };
  }
  const header = token?.header?.toLowerCase() ?? "authorization";
  const prefix = token?.prefix ?? (header === "authorization" ? "Bearer" : "");
  // A scheme such as `token` is followed by a space, and `token=` is not.
  return { kind: "token", header, prefix: /[A-Za-z\d]$/.test(prefix) ? `${prefix} ` : prefix };
}

/** Users' credentials are stored, and never in the clear. */
export function checkSecretKey(document: Document, upstreams: Record<string, Entry>, secretKey: unknown): void {
  const name = Object.keys(upstreams).find((each) => upstreams[each]?.user_auth);
  if (name === undefined || secretKey !== undefined) return;
  const path = ["upstreams", name, "user_auth"];
  const hint = "set secret_key; `openssl rand -hex 32` makes one";
  document.report(path, "user_auth needs a secret_key to encrypt the users' tokens", hint, document.keyAt(path));
}
