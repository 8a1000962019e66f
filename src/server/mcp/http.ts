import { INVALID_REQUEST, SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/server";
import type { FastifyError, FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { isObject, type JsonObject } from "../../base/json.js";
import type { Log } from "../../base/log.js";
import { cut } from "../../base/visible.js";
import type { Guard } from "../../guard/guard.js";
import type { Caller } from "../../guard/request.js";
import type { RequestSource } from "../../model/call.js";
import { maskSecrets } from "../../redaction/secrets.js";
import type { Auth } from "../auth.js";
import { HttpRefusal } from "../http-refusal.js";
import { Endpoint } from "./endpoint.js";
import { HttpOutlet } from "./http-outlet.js";
import { readIncoming, tooLarge } from "./incoming.js";
import { LIST_CHANGES } from "./notification-router.js";
import { MODERN_REVISION, unsupportedRevision } from "./revisions.js";
import { errorReply, INTERNAL_FAILURE, type Message, notification, REFUSED, RpcFailure } from "./rpc.js";
import { Session } from "./session.js";
import { type HttpSession, Sessions } from "./sessions.js";

const SESSION_HEADER = "mcp-session-id";

/** Streamable HTTP at /mcp. The SDK's own transport costs three times the rest of a call, so this one is written out. */
const MAX_HEADER_LENGTH = 200;

export async function mcpRoutes(
  app: FastifyInstance,
  { guard, auth, log }: { guard: Guard; auth: Auth; log: Log },
): Promise<void> {
  const { bounds } = guard.settings;
  const endpoint = new Endpoint(guard, log);
  const sessions = new Sessions(endpoint, guard.clock, bounds.sessions);
  const callerOf = (request: FastifyRequest): Caller => request.getDecorator<Caller>("caller");

  app.decorateRequest("caller");
  // Before the body is read, so that an unauthenticated client cannot make the proxy buffer one.
  app.addHook("onRequest", async (request) =>
    request.setDecorator(
      "caller",
      await auth.caller(request.headers.authorization, { endpoint: "mcp", address: request.ip }),
    ),
  );
  app.addHook("preClose", async () => {
    endpoint.close();
    sessions.close();
  });
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("application/json", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
  app.setErrorHandler((error: FastifyError, _request, reply) => {
    const failure = failureOf(error, bounds.messageBytes);
    if (failure === INTERNAL_FAILURE) log.error({ err: error }, "internal error while handling a request");
    if (error instanceof HttpRefusal) void reply.headers(error.headers);
    return reply.code(failure.details.status ?? 500).send(errorReply(null, failure).body);
  });

  function outletFor(request: FastifyRequest, reply: FastifyReply): HttpOutlet {
    void reply.hijack();
    return new HttpOutlet(reply.raw, guard.clock, request.headers.accept);
  }

  function watchCredential(outlet: HttpOutlet, { headers }: FastifyRequest): void {
    outlet.stillWelcome = () =>
      auth.caller(headers.authorization).then(
        () => true,
        (error) => !(error instanceof HttpRefusal),
      );
  }

  function namedSession(request: FastifyRequest): HttpSession {
    const id = header(request, SESSION_HEADER);
    if (id !== undefined) return sessions.find(id, callerOf(request));
    throw new RpcFailure(REFUSED, `${request.method} needs an Mcp-Session-Id. Start with a POST.`, { status: 405 });
  }

  function sessionFor(request: FastifyRequest, reply: FastifyReply, incoming: Message | Message[]): Session {
    const version = header(request, "mcp-protocol-version");
    if (version !== undefined && version >= MODERN_REVISION) return new Session();
    if (!Array.isArray(incoming) && incoming.kind === "request" && incoming.method === "initialize") {
      const { capabilities } = incoming.params;
      const session = sessions.create(callerOf(request), isObject(capabilities) ? capabilities : {});
      reply.raw.setHeader(SESSION_HEADER, session.id);
      return session;
    }
    if (version !== undefined && !SUPPORTED_PROTOCOL_VERSIONS.includes(version)) {
      throw unsupportedRevision(version, [MODERN_REVISION, ...SUPPORTED_PROTOCOL_VERSIONS]);
    }
    return header(request, SESSION_HEADER) === undefined ? new Session() : namedSession(request);
  }

  app.post<{ Body: Buffer | undefined }>("/mcp", { bodyLimit: bounds.messageBytes }, async (request, reply) => {
    const incoming = readIncoming(request.body ?? Buffer.alloc(0), bounds);
    const session = sessionFor(request, reply, incoming);
    const outlet = outletFor(request, reply);
    if (request.socket.destroyed) return;
    const single = Array.isArray(incoming) || incoming.kind !== "request" ? undefined : incoming;
    if (single?.method === "subscriptions/listen") watchCredential(outlet, request);
    let answered = false;
    reply.raw.once("close", () => {
      if (!answered) session.abandon(outlet);
    });
    const headers = {
      version: header(request, "mcp-protocol-version"),
      method: header(request, "mcp-method"),
      name: header(request, "mcp-name"),
      param: (suffix: string) => header(request, `mcp-param-${suffix.toLowerCase()}`),
    };
    const answer = await endpoint.receive(incoming, {
      caller: callerOf(request),
      session,
      outlet,
      headers,
      trace: traceOf(request),
      source: () => sourceOf(request, guard.settings.secrets),
    });
    answered = true;
    // A request must get JSON or a stream, so a cancelled one gets a stream with nothing in it.
    if (single && !answer) outlet.stream();
    outlet.end(answer);
  });

  app.get("/mcp", { exposeHeadRoute: false }, async (request, reply) => {
    const session = namedSession(request);
    const outlet = outletFor(request, reply);
    if (!outlet.stream()) {
      return outlet.end(
        errorReply(null, new RpcFailure(REFUSED, "A GET must accept text/event-stream.", { status: 406 })),
      );
    }
    watchCredential(outlet, request);
    // A client that opens a second stream has lost the first, even if its socket has not said so yet.
    session.stream?.end();
    session.stream = outlet;
    reply.raw.once("close", () => {
      if (session.stream === outlet) session.stream = undefined;
    });
    if (session.adopted) outlet.send(notification(LIST_CHANGES.toolsListChanged, {}));
  });

  app.delete("/mcp", async (request, reply) => {
    sessions.delete(namedSession(request));
    return reply.code(200).send();
  });
}

function header(request: FastifyRequest, name: string): string | undefined {
  const value = request.headers[name];
  return typeof value === "string" ? value : undefined;
}

function traceOf(request: FastifyRequest): JsonObject | undefined {
  const [traceparent, tracestate] = [header(request, "traceparent"), header(request, "tracestate")];
  return traceparent === undefined ? undefined : { traceparent, ...(tracestate !== undefined && { tracestate }) };
}

function failureOf(error: FastifyError, messageBytes: number): RpcFailure {
  if (error instanceof RpcFailure) return error;
  if (error instanceof HttpRefusal) return new RpcFailure(REFUSED, error.message, { status: error.status });
  const { statusCode: status = 500 } = error;
  if (status === 413) return tooLarge(messageBytes);
  if (status === 415) return new RpcFailure(INVALID_REQUEST, "The Content-Type must be application/json.", { status });
  return status < 500 ? new RpcFailure(INVALID_REQUEST, error.message, { status }) : INTERNAL_FAILURE;
}

function sourceOf(request: FastifyRequest, secrets: readonly string[]): RequestSource {
  const claimed = (name: string): string | undefined => {
    const text = header(request, name);
    return text && cut(maskSecrets(text, secrets), MAX_HEADER_LENGTH);
  };
  return {
    transport: "http",
    address: request.ip,
    forwarded_for: claimed("x-forwarded-for"),
    user_agent: claimed("user-agent"),
  };
}
