import type { FastifyError, FastifyInstance, FastifyRequest } from "fastify";
import { inspectJson } from "../base/json-text.js";
import type { Log } from "../base/log.js";
import { messageOf } from "../base/problem.js";
import { Refusal } from "../base/refusal.js";
import { cut } from "../base/visible.js";
import type { Guard } from "../guard/guard.js";
import type { Identity } from "../model/receipt.js";
import { baseUrl } from "../notifications/views.js";
import { type Auth, RESOURCE_METADATA_PATH } from "./auth.js";
import { HttpRefusal } from "./http-refusal.js";
import { approvalRoutes } from "./routes/approvals.js";
import { auditRoutes } from "./routes/audit.js";
import { callRoutes } from "./routes/calls.js";
import { connectionRoutes } from "./routes/connections.js";
import { conversationRoutes } from "./routes/conversation.js";
import { failureOf, STATUS_OF } from "./routes/failure.js";
import { incidentRoutes } from "./routes/incidents.js";
import { openApiDocument } from "./routes/openapi.js";
import { Accepted, type Route } from "./routes/route.js";
import { runRoutes } from "./routes/runs.js";
import { registerSlack } from "./routes/slack.js";
import { undoRoutes } from "./routes/undo.js";
import type { WrongKeys } from "./wrong-keys.js";

const ROUTES = [
  ...runRoutes,
  ...conversationRoutes,
  ...approvalRoutes,
  ...callRoutes,
  ...undoRoutes,
  ...incidentRoutes,
  ...connectionRoutes,
  ...auditRoutes,
];

type Deps = { guard: Guard; auth: Auth; wrongKeys: WrongKeys; log: Log };

/** /v1, its description, the OAuth metadata and Slack's callback, in a scope with its own bodies and errors. */
export async function registerApi(app: FastifyInstance, deps: Deps): Promise<void> {
  const { guard, log } = deps;
  const { jwt } = guard.settings;
  const base = (): string => baseUrl(guard.settings);

  await app.register(async (api) => {
    // Slack signs the bytes as sent; and since no cookie is read here, a body may be JSON under any content type.
    api.removeAllContentTypeParsers();
    api.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
    api.setErrorHandler<FastifyError>((error, request, reply) => {
      const failure = failureOf(error);
      if (failure.code === "internal")
        log.error({ route: request.routeOptions.url, why: messageOf(error) }, "a request failed");
      if (error instanceof HttpRefusal) reply.headers(error.headers);
      const status = error instanceof HttpRefusal ? error.status : STATUS_OF[failure.code];
      return reply.code(status).send({ error: failure });
    });

    api.decorateRequest("by", null);
    for (const route of ROUTES) mount(api, route, deps);
    await api.register(async (unknown) => void unknown.setNotFoundHandler(noSuchRoute), { prefix: "/v1" });

    let document: object | undefined;
    api.get("/openapi.json", () => (document ??= openApiDocument(ROUTES, base())));

    if (jwt) {
      const metadata = (): object => ({
        resource: `${base()}/mcp`,
        resource_name: "Readback",
        authorization_servers: [jwt.issuer],
        scopes_supported: jwt.scopes,
        bearer_methods_supported: ["header"],
      });
      for (const suffix of ["", "/mcp"]) api.get(RESOURCE_METADATA_PATH + suffix, metadata);
    }
    registerSlack(api, guard, log, deps.wrongKeys);
  });
}

function noSuchRoute({ method }: FastifyRequest): never {
  throw new Refusal("not_found", `There is no such ${method} route. /openapi.json lists them.`);
}

function mount(api: FastifyInstance, route: Route, { guard, auth }: Deps): void {
  api.route<{ Params: { id?: string }; Body: Buffer | undefined }>({
    method: route.method,
    url: route.path,
    // Before the body is read, so that a stranger cannot make us hold one.
    async onRequest(request, reply) {
      reply.header("cache-control", "no-store");
      const source = { endpoint: "api", address: request.ip } as const;
      const by = await auth.require(request.headers.authorization, route.alsoFor ? [] : route.roles, source);
      if (route.alsoFor && !(await route.alsoFor(guard, by, request.params.id ?? "")))
        auth.requireRole(by, route.roles);
      request.setDecorator("by", by);
    },
    async handler(request, reply) {
      const { params, query } = request;
      const body = parseBody(request.body, guard.settings.bounds.depth);
      const by = request.getDecorator<Identity>("by");
      const value = await route.handle({ guard, base: baseUrl(guard.settings), by, id: params.id ?? "", query, body });
      if (value instanceof Accepted) return reply.code(202).send(value.reply);
      return reply.code(route.status ?? 200).send(value);
    },
  });
}

function parseBody(body: Buffer | undefined, maxDepth: number): unknown {
  if (!body?.length) return {};
  const text = body.toString();
  const flaw = inspectJson(text, maxDepth);
  if (flaw?.kind === "too_deep") throw new Refusal("invalid", `The body is nested more than ${maxDepth} levels deep.`);
  // Rounded, it could name another record.
  if (flaw)
    throw new Refusal("invalid", `The number ${cut(flaw.first, 80)} cannot be kept exactly. Send it as a string.`);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Refusal("invalid", `The body is not JSON: ${messageOf(error)}`);
  }
}
