import cookies from "@fastify/cookie";
import type { FastifyError, FastifyInstance, FastifyReply } from "fastify";
import type { Log } from "../base/log.js";
import { messageOf } from "../base/problem.js";
import { Refusal } from "../base/refusal.js";
import type { Guard } from "../guard/guard.js";
import { READERS } from "../model/receipt.js";
import { Authenticator } from "./access/authenticator.js";
import { type ByKey, signInRoutes } from "./access/sign-in.js";
import type { ByClaims } from "./access/single-sign-on.js";
import { upstreamSignInRoutes } from "./access/upstream-sign-in.js";
import { ASSETS } from "./assets.js";
import { fieldsOf, ownPage, withQuery } from "./links.js";
import { type Action, hasRole, isApprover, type Page, type View, type Visit } from "./page.js";
import { agentPage } from "./pages/agent.js";
import { approvalsPage } from "./pages/approvals.js";
import { argumentsPage, callPage } from "./pages/call.js";
import { confirmationPage } from "./pages/confirmation.js";
import { changeConnection, connectionPage, connectionsPage } from "./pages/connections.js";
import { callsPage, runsPage } from "./pages/history.js";
import { decide, holdPage } from "./pages/hold.js";
import { incidentPage, resolve } from "./pages/incident.js";
import { incidentsPage } from "./pages/incidents.js";
import { overviewPage } from "./pages/overview.js";
import { problemView } from "./pages/problem.js";
import { recordPage } from "./pages/record.js";
import { resolveMany, resolveManyPage } from "./pages/resolve-many.js";
import { runPage } from "./pages/run.js";
import { undoCall, undoCallPage, undoRun, undoRunPage } from "./pages/undo.js";
import { withLayout } from "./parts/frame.js";
import { redirect, SECURITY_HEADERS, sendBare, sendPage } from "./respond.js";

const FORM_BYTES = 64 * 1024;
const SIGN_IN_ENDED = "Your sign-in had ended, so what you sent was not recorded. Send it again.";
const STATUS_OF = { invalid: 400, forbidden: 403, not_found: 404, conflict: 409 };

type Route = { path: string; roles: readonly string[]; page: Page; action?: Action };

/** A form posts to its own page. The guard authorizes the action, as it does for the API. */
const ROUTES: Route[] = [
  { path: "/", roles: READERS, page: overviewPage },
  { path: "/agents/:id", roles: READERS, page: agentPage },
  { path: "/approvals", roles: ["approver"], page: approvalsPage },
  {
    path: "/approvals/:id",
    roles: [],
    page: (visit) => (isApprover(visit.who) ? holdPage : confirmationPage)(visit),
    action: decide,
  },
  { path: "/incidents", roles: READERS, page: incidentsPage },
  { path: "/incidents/resolve", roles: ["approver"], page: resolveManyPage, action: resolveMany },
  { path: "/incidents/:id", roles: READERS, page: incidentPage, action: resolve },
  { path: "/connections", roles: [], page: connectionsPage },
  { path: "/connections/:id", roles: [], page: connectionPage, action: changeConnection },
  { path: "/calls", roles: READERS, page: callsPage },
  { path: "/calls/:id", roles: READERS, page: callPage },
  { path: "/calls/:id/arguments", roles: READERS, page: argumentsPage },
  { path: "/calls/:id/undo", roles: ["approver"], page: undoCallPage, action: undoCall },
  { path: "/records", roles: READERS, page: recordPage },
  { path: "/runs", roles: READERS, page: runsPage },
  { path: "/runs/:id/undo", roles: ["approver"], page: undoRunPage, action: undoRun },
  { path: "/runs/:id", roles: READERS, page: runPage },
];

export type ConsoleParts = { guard: Guard; log: Log; byKey: ByKey; byClaims: ByClaims };

/** A Fastify plugin. Its cookies, forms and headers stay in its own scope, so no cookie ever counts in the API. */
export async function consoleRoutes(app: FastifyInstance, parts: ConsoleParts): Promise<void> {
  const { guard, log, byKey, byClaims } = parts;
  await app.register(cookies);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser<string>(
    "application/x-www-form-urlencoded",
    { parseAs: "string", bodyLimit: FORM_BYTES },
    (_request, body, done) => done(null, Object.fromEntries(new URLSearchParams(body))),
  );
  app.addHook("onRequest", async ({ method, headers }, reply) => {
    reply.headers(SECURITY_HEADERS);
    // The sign-in forms have no session to bind a CSRF token to.
    if (method === "POST" && (headers["sec-fetch-site"] ?? "same-origin") !== "same-origin")
      throw new Refusal("forbidden", "This form was sent from another site, so nothing was done.");
  });
  app.setErrorHandler<FastifyError>((error, request, reply) => {
    const status = error instanceof Refusal ? STATUS_OF[error.kind] : (error.statusCode ?? 500);
    if (status < 500) return sendBare(reply.code(status), problemView(status, error.message));
    log.error({ route: request.routeOptions.url, why: messageOf(error) }, "console page failed");
    return sendBare(reply.code(500), problemView(500, "The proxy could not complete this request. Its log says why."));
  });
  app.setNotFoundHandler(({ headers }, reply) => {
    const message = "There is nothing at this address.";
    if (headers.accept?.includes("text/html")) return sendBare(reply.code(404), problemView(404, message));
    return reply.code(404).send({ error: { code: "not_found", message } });
  });

  for (const { path, type, text } of Object.values(ASSETS))
    app.get(`/${path}`, (_request, reply) =>
      reply.type(type).header("cache-control", "max-age=31536000, immutable").send(text),
    );
  const auth = new Authenticator(guard, log);
  signInRoutes(app, auth, byKey);
  upstreamSignInRoutes(app, auth);
  const { oidc } = guard.settings;
  if (oidc) (await import("./access/single-sign-on.js")).singleSignOnRoutes(app, auth, oidc, byClaims);
  for (const route of ROUTES) mount(app, auth, route);
}

function mount(app: FastifyInstance, auth: Authenticator, { path, roles, page, action }: Route): void {
  const { guard } = auth;
  app.route({
    method: action ? ["GET", "POST"] : "GET",
    url: path,
    async handler(request, reply) {
      const here = request.url.slice(1);
      const currentUser = await auth.currentUser(request);
      const form = request.method === "POST" ? fieldsOf(request.body) : undefined;
      const query = fieldsOf(request.query);
      if (!currentUser) {
        const [page = ""] = here.split("?");
        const next = form ? withQuery(page, { ...query, unsent: "1", reason: form.reason }) : here;
        return redirect(reply, withQuery("sign-in", { next: ownPage(next) || ownPage(here) }));
      }
      if (path === "/" && !hasRole(currentUser.who, READERS)) return redirect(reply, "connections");
      const { db } = guard.store;
      const id = fieldsOf(request.params).id ?? "";
      const visit: Visit = {
        ...currentUser,
        guard,
        db,
        id,
        nowMs: guard.store.now(),
        query,
        unsentReason: form?.reason ?? (query.unsent && query.reason),
        refreshing: request.headers["readback-refresh"] !== undefined,
      };

      let view: View;
      let refused = query.unsent && SIGN_IN_ENDED;
      try {
        if (roles.length > 0 && !hasRole(currentUser.who, roles))
          throw new Refusal("forbidden", `This page needs the role ${roles.join(" or ")}.`);
        if (action && form) {
          refused = await action(visit, form).then(
            () => undefined,
            (error: unknown) => noteRefusal(reply, error),
          );
          if (refused === undefined) return redirect(reply, ownPage(here));
        }
        view = await page(visit);
      } catch (error) {
        const message = noteRefusal(reply, error);
        view = problemView(reply.statusCode, message);
      }
      return sendPage(reply, await withLayout(view, visit, here, refused));
    },
  });
}

/** Sets a refusal's HTTP status and returns its message. Any other error is rethrown. */
function noteRefusal(reply: FastifyReply, error: unknown): string {
  if (!(error instanceof Refusal)) throw error;
  reply.code(STATUS_OF[error.kind]);
  return error.message;
}
