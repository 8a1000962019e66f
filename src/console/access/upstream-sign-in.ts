import type { FastifyInstance, FastifyReply } from "fastify";
import { messageOf } from "../../base/problem.js";
import { Refusal } from "../../base/refusal.js";
import { cut } from "../../base/visible.js";
import { baseUrl } from "../../notifications/views.js";
import { maskSecrets } from "../../redaction/secrets.js";
import type { OAuthSignIn, SignInAttempt } from "../../upstream/users/sign-in.js";
import { fieldsOf, ownPage, withQuery } from "../links.js";
import { signInProof } from "../pages/connections.js";
import { problemView } from "../pages/problem.js";
import { redirect, sendBare } from "../respond.js";
import type { Authenticator } from "./authenticator.js";
import { Cookie } from "./cookies.js";

const ATTEMPT_MS = 10 * 60_000;
const REASON_LENGTH = 400;

type Kept = SignInAttempt & { upstream: string; user: string; untilMs: number };

/** A person's OAuth sign-in to an upstream. Only the browser that began it, signed in as the same person, can finish it. */
export function upstreamSignInRoutes(app: FastifyInstance, auth: Authenticator): void {
  const { settings, store, upstreams } = auth.guard;
  const cookie = new Cookie("connect", settings, ATTEMPT_MS);

  async function flowFor(name: string): Promise<OAuthSignIn> {
    const { upstream } = upstreams.grantsOf(name);
    if (upstream.userAuth.kind !== "oauth") throw new Refusal("not_found", `${name} has no sign-in.`);
    return new (await import("../../upstream/users/sign-in.js")).OAuthSignIn(upstream, store);
  }

  function fail(reply: FastifyReply, upstream: string, user: string, error: unknown): FastifyReply {
    const why = cut(maskSecrets(messageOf(error), settings.secrets), REASON_LENGTH);
    auth.log.warn({ upstream, user, why }, "a sign-in to an upstream failed");
    return sendBare(
      reply.code(502),
      problemView(502, `Signing in to ${upstream} failed, so nothing was connected: ${why}.`),
    );
  }

  app.get("/connections/:id/authorize", async (request, reply) => {
    const { id: upstream = "" } = fieldsOf(request.params);
    const page = ownPage(`connections/${upstream}`);
    const signedIn = await auth.currentUser(request);
    if (!signedIn) return redirect(reply, withQuery("sign-in", { next: page }));
    if (fieldsOf(request.query).proof !== signInProof(signedIn.csrf)) return redirect(reply, page);
    const [flow, user] = [await flowFor(upstream), signedIn.who.id];
    const base = settings.publicUrl ?? `http://${request.host}`;
    try {
      const { url, attempt } = await flow.begin(`${base}/connections/${upstream}/callback`);
      const kept: Kept = { ...attempt, upstream, user, untilMs: store.now() + ATTEMPT_MS };
      cookie.set(reply, store.vault.seal(JSON.stringify(kept)));
      return reply.redirect(url.href, 303);
    } catch (error) {
      return fail(reply, upstream, user, error);
    }
  });

  app.get("/connections/:id/callback", async (request, reply) => {
    const { id: upstream = "" } = fieldsOf(request.params);
    const answer = fieldsOf(request.query);
    const signedIn = await auth.currentUser(request);
    if (!signedIn) return redirect(reply, withQuery("sign-in", { next: ownPage(`connections/${upstream}`) }));
    const user = signedIn.who.id;
    const kept = JSON.parse(store.vault.open(cookie.read(request) ?? "") ?? "null") as Kept | null;
    if (kept?.user !== user || kept.upstream !== upstream || kept.state !== answer.state || kept.untilMs < store.now())
      throw new Refusal("forbidden", "This sign-in took too long, or someone else began it. Nothing was connected.");
    cookie.clear(reply);
    const flow = await flowFor(upstream);
    try {
      await upstreams.connect(upstream, user, await flow.finish(kept, answer));
    } catch (error) {
      return fail(reply, upstream, user, error);
    }
    return redirect(reply, `connections/${upstream}`);
  });

  upstreams.invitations.consoleUrl = () => baseUrl(settings);
}
