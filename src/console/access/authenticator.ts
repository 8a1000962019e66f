import { timingSafeEqual } from "node:crypto";
import type { FastifyReply, FastifyRequest } from "fastify";
import { sha256 } from "../../base/json.js";
import type { Log } from "../../base/log.js";
import { Refusal } from "../../base/refusal.js";
import type { Guard } from "../../guard/guard.js";
import { type Identity, READERS } from "../../model/receipt.js";
import { fieldsOf, ownPage } from "../links.js";
import { hasRole } from "../page.js";
import { signInView } from "../pages/sign-in.js";
import { redirect, sendBare } from "../respond.js";
import { Cookie } from "./cookies.js";
import { csrfFor, Sessions } from "./sessions.js";

export type SignedInUser = { who: Identity; csrf: string };

/** Starts and ends sessions, once a sign-in method has established who the person is. */
export class Authenticator {
  readonly sessions: Sessions;
  readonly #cookie: Cookie;

  constructor(
    readonly guard: Guard,
    readonly log: Log,
  ) {
    this.sessions = new Sessions(guard);
    this.#cookie = new Cookie("session", guard.settings, guard.settings.console.sessionMs);
  }

  /** The signed-in user. Any request but a plain read must also carry their CSRF token. */
  async currentUser(request: FastifyRequest): Promise<SignedInUser | undefined> {
    const token = this.#cookie.read(request);
    const who = await this.sessions.holder("session", token);
    if (token === undefined || !who) return undefined;
    const csrf = csrfFor(token);
    const digest = (text = ""): Buffer => Buffer.from(sha256(text));
    if (request.method === "POST" && !timingSafeEqual(digest(fieldsOf(request.body).csrf), digest(csrf)))
      throw new Refusal("forbidden", "This form is from another sign-in, so nothing was done. Open the page again.");
    return { who, csrf };
  }

  async signIn(reply: FastifyReply, who: Identity, next: string | undefined): Promise<FastifyReply> {
    // Anyone may have a connection to make, or a call of their own to confirm.
    const hasOwnBusiness = this.guard.upstreams.perUser.length > 0 || next?.startsWith("approvals/");
    if (!hasRole(who, READERS) && !hasOwnBusiness)
      return this.rejectSignIn(reply, 403, next, `${who.id} has neither the role approver nor the role auditor.`);
    await this.#forget(reply.request);
    this.#cookie.set(reply, await this.sessions.open(who));
    this.log.info({ identity: who.id }, "signed in to the console");
    return redirect(reply, ownPage(next));
  }

  rejectSignIn(reply: FastifyReply, status: number, next: string | undefined, problem: string): FastifyReply {
    return sendBare(reply.code(status), signInView(this.guard.settings, ownPage(next), problem));
  }

  /** It needs no CSRF token, which a tab from an earlier sign-in lacks. A form from another site is refused before this. */
  async signOut(reply: FastifyReply): Promise<FastifyReply> {
    await this.#forget(reply.request);
    this.#cookie.clear(reply);
    return redirect(reply, "sign-in");
  }

  async #forget(request: FastifyRequest): Promise<void> {
    const token = this.#cookie.read(request);
    if (token !== undefined) await this.sessions.end("session", token);
  }
}
