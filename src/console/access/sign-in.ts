import type { FastifyInstance } from "fastify";
import type { Identity } from "../../model/receipt.js";
import { fieldsOf, ownPage } from "../links.js";
import { invitationView, signInView } from "../pages/sign-in.js";
import { redirect, sendBare } from "../respond.js";
import type { Authenticator } from "./authenticator.js";

/** The holder of an API key, or the status and message that refuse it. */
export type ByKey = (
  key: string,
  address: string,
) => Promise<{ identity: Identity } | { status: number; message: string; headers: Record<string, string> }>;

const LINK_EXPIRED = "This link has been used or has expired.";

export function signInRoutes(app: FastifyInstance, auth: Authenticator, byKey: ByKey): void {
  const { settings } = auth.guard;

  app.get("/sign-in", async (request, reply) => {
    const next = ownPage(fieldsOf(request.query).next);
    return (await auth.currentUser(request)) ? redirect(reply, next) : sendBare(reply, signInView(settings, next));
  });

  app.post("/sign-in", async (request, reply) => {
    const { key = "", next } = fieldsOf(request.body);
    if (!settings.console.keySignIn) return auth.rejectSignIn(reply, 403, next, "Sign-in with an API key is disabled.");
    const found = await byKey(key.trim(), request.ip);
    if ("identity" in found) return auth.signIn(reply, found.identity, next);
    return auth.rejectSignIn(reply.headers(found.headers), found.status, next, found.message);
  });

  // Opening a link only shows a button, so that a preview in a chat or a terminal does not use it up.
  app.get("/sign-in/link", async (request, reply) => {
    const { token = "", next } = fieldsOf(request.query);
    const who = await auth.sessions.holder("link", token);
    if (who) return sendBare(reply, invitationView(who, token, ownPage(next)));
    return (await auth.currentUser(request))
      ? redirect(reply, ownPage(next))
      : auth.rejectSignIn(reply, 401, next, LINK_EXPIRED);
  });

  app.post("/sign-in/link", async (request, reply) => {
    const { token = "", next } = fieldsOf(request.body);
    const who = await auth.sessions.holder("link", token);
    const first = who && (await auth.sessions.end("link", token));
    return first ? auth.signIn(reply, who, next) : auth.rejectSignIn(reply, 401, next, LINK_EXPIRED);
  });

  app.post("/sign-out", (_request, reply) => auth.signOut(reply));
}
