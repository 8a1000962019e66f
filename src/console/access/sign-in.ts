import type { FastifyInstance } from "fastify";
import type { Identity } from "../../model/receipt.js";
import { fieldsOf, ownPage } from "../links.js";
import { invitationView, signInView } from "../pages/sign-in.js";
import { redirect, sendBare } from "../respond.js";
import type { Door } from "./door.js";

/** The holder of an API key, or the status and message that refuse it. */
export type ByKey = (
  key: string,
  address: string,
) => Promise<{ identity: Identity } | { status: number; message: string; headers: Record<string, string> }>;

const SPENT = "This link has been used or has expired.";

export function signInRoutes(app: FastifyInstance, door: Door, byKey: ByKey): void {
  const { settings } = door.guard;

  app.get("/sign-in", async (request, reply) => {
    const next = ownPage(fieldsOf(request.query).next);
    return (await door.guest(request)) ? redirect(reply, next) : sendBare(reply, signInView(settings, next));
  });

  app.post("/sign-in", async (request, reply) => {
    const { key = "", next } = fieldsOf(request.body);
    if (!settings.console.keySignIn) return door.turnAway(reply, 403, next, "Keys do not sign in here.");
    const found = await byKey(key.trim(), request.ip);
    if ("identity" in found) return door.admit(reply, found.identity, next);
    return door.turnAway(reply.headers(found.headers), found.status, next, found.message);
  });

  // Opening a link only shows a button, so that a preview in a chat or a terminal does not use it up.
  app.get("/sign-in/link", async (request, reply) => {
    const { token = "", next } = fieldsOf(request.query);
    const who = await door.sessions.holder("link", token);
    if (who) return sendBare(reply, invitationView(who, token, ownPage(next)));
    return (await door.guest(request)) ? redirect(reply, ownPage(next)) : door.turnAway(reply, 401, next, SPENT);
  });

  app.post("/sign-in/link", async (request, reply) => {
    const { token = "", next } = fieldsOf(request.body);
    const who = await door.sessions.holder("link", token);
    const first = who && (await door.sessions.end("link", token));
    return first ? door.admit(reply, who, next) : door.turnAway(reply, 401, next, SPENT);
  });

  app.post("/sign-out", (_request, reply) => door.signOut(reply));
}
