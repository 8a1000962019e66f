import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { messageOf } from "../../base/problem.js";
import type { OidcSettings } from "../../config/settings.js";
import type { Identity } from "../../model/receipt.js";
import { fieldsOf, ownPage } from "../links.js";
import type { Authenticator } from "./authenticator.js";
import { Cookie } from "./cookies.js";
import { Provider } from "./oidc.js";

export type ByClaims = (
  claims: Record<string, unknown>,
  oidc: OidcSettings,
  address: string,
) => { identity: Identity } | { refused: string };

const ATTEMPT_MS = 10 * 60_000;

export function singleSignOnRoutes(
  app: FastifyInstance,
  auth: Authenticator,
  oidc: OidcSettings,
  byClaims: ByClaims,
): void {
  const { settings } = auth.guard;
  const provider = new Provider(oidc, auth.log);
  // Kept in a cookie, so that an unauthenticated visitor cannot write to the store.
  const cookie = new Cookie("sign_in", settings, ATTEMPT_MS);
  const callbackFor = ({ host }: FastifyRequest): string =>
    `${settings.publicUrl ?? `http://${host}`}/sign-in/callback`;

  function fail(reply: FastifyReply, next: string | undefined, error: unknown): FastifyReply {
    const { error: code, cause } = error as { error?: unknown; cause?: unknown };
    const why = [messageOf(error), cause instanceof Error && cause.message, typeof code === "string" && code];
    auth.log.warn({ why: why.filter(Boolean).join(": ") }, "a sign-in through OpenID Connect failed");
    return code === "access_denied"
      ? auth.rejectSignIn(reply, 403, next, "Your identity provider denied access.")
      : auth.rejectSignIn(reply, 502, next, "Signing in with your identity provider failed. The proxy's log says why.");
  }

  app.get("/sign-in/oidc", async (request, reply) => {
    const next = ownPage(fieldsOf(request.query).next);
    try {
      const { url, attempt } = await provider.begin(callbackFor(request));
      cookie.set(reply, new URLSearchParams({ ...attempt, next }).toString());
      return reply.redirect(url.href, 303);
    } catch (error) {
      return fail(reply, next, error);
    }
  });

  app.get("/sign-in/callback", async (request, reply) => {
    const { state, nonce, verifier, next } = Object.fromEntries(new URLSearchParams(cookie.read(request)));
    cookie.clear(reply);
    if (!state || !nonce || !verifier || state !== fieldsOf(request.query).state)
      return auth.rejectSignIn(reply, 400, next, "This sign-in took too long, or began in another browser. Try again.");
    let claims: Record<string, unknown>;
    try {
      const url = new URL(callbackFor(request) + request.url.slice(request.url.indexOf("?")));
      claims = await provider.finish(url, { state, nonce, verifier });
    } catch (error) {
      return fail(reply, next, error);
    }
    const known = byClaims(claims, oidc, request.ip);
    return "refused" in known
      ? auth.rejectSignIn(reply, 403, next, known.refused)
      : auth.signIn(reply, known.identity, next);
  });
}
