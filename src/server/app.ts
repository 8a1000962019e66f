import type { AddressInfo, Socket } from "node:net";
import Fastify, { type FastifyInstance } from "fastify";
import type { Log } from "../base/log.js";
import { messageOf, UserError } from "../base/problem.js";
import type { Settings } from "../config/settings.js";
import type { Guard } from "../guard/guard.js";
import { baseUrl } from "../notifications/views.js";
import { storeProbe } from "../store/health.js";
import { registerApi } from "./api.js";
import { Auth } from "./auth.js";
import { identityFromClaims } from "./claims.js";
import { HttpRefusal } from "./http-refusal.js";
import { mcpRoutes } from "./mcp/http.js";
import { serveMetrics } from "./metrics.js";
import { originCheck } from "./origins.js";
import { WrongKeys } from "./wrong-keys.js";

const RECEIVE_WITHIN_MS = 120_000;
const SWEEP_EVERY_MS = 50;

const LISTEN_FAULTS: Record<string, string> = {
  EADDRINUSE: "the port is already in use",
  EACCES: "this user may not use that port",
  EADDRNOTAVAIL: "this machine has no such address",
  ENOTFOUND: "that host name is unknown",
};

export interface Server {
  url: string;
  /** Takes no more requests, and resolves once those that are running have been answered. */
  close(): Promise<void>;
}

/**
 * Serves `guard` over HTTP; stopping it is the caller's job. `prepare` runs once the port is taken, so that a port in
 * use starts nothing. Until it is done, /readyz says 503 and other requests wait.
 */
export async function startServer(
  guard: Guard,
  log: Log,
  prepare = async (): Promise<void> => undefined,
): Promise<Server> {
  const { settings, clock } = guard;
  // On a busy host, loading the routes can take longer than the 10 s that Fastify allows a plugin.
  const app = Fastify({ requestTimeout: RECEIVE_WITHIN_MS, pluginTimeout: 0 });
  let waiting: (() => void)[] | undefined = [];
  const sockets = new Set<Socket>();
  app.server.on("connection", (socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));

  app.addHook("onRequest", originCheck(settings));
  app.get("/healthz", () => ({ status: "ok" }));
  const storeIsWritable = storeProbe(guard.store, clock);
  app.get("/readyz", async (_request, reply) => {
    if (waiting) return reply.code(503).send({ status: "starting" });
    const out = [...guard.upstreams.values()].filter((upstream) => !upstream.health().up).map(({ name }) => name);
    if (await storeIsWritable()) return { status: out.length > 0 ? "degraded" : "ready", out };
    return reply.code(503).send({ status: "store_unwritable", out });
  });
  const wrongKeys = new WrongKeys(clock, log, serveMetrics(app, guard, storeIsWritable).countAuthFailure);
  const auth = new Auth(guard, wrongKeys);
  await app.register(async (guarded) => {
    guarded.addHook("onRequest", (_request, _reply, done) => {
      if (waiting) waiting.push(done);
      else done();
    });
    await guarded.register(mcpRoutes, { guard, auth, log });
    await registerApi(guarded, { guard, auth, wrongKeys, log });
    if (!settings.console.enabled) return;
    const { consoleRoutes } = await import("../console/console.js");
    await guarded.register(consoleRoutes, {
      guard,
      log,
      async byKey(key, address) {
        const identity = await auth.identify(`Bearer ${key}`);
        // A JWT is no key: a session would outlive it.
        if (identity && settings.identities.get(identity.id)?.keyHash) return { identity };
        return wrongKeys.record({ endpoint: "console", address }, new HttpRefusal(401, "No identity has this key."));
      },
      byClaims(claims, oidc, address) {
        const found = identityFromClaims(claims, oidc, settings.identities);
        if ("refused" in found) wrongKeys.recordRefusedToken({ endpoint: "console", address }, found.refused);
        return found;
      },
    });
  });

  try {
    await listen(app, settings);
    // Links must name the port that was taken, also where any was asked for.
    settings.listen.port = (app.server.address() as AddressInfo).port;
    await prepare();
  } catch (error) {
    app.server.closeAllConnections();
    await app.close();
    throw error;
  }
  for (const resume of waiting) resume();
  waiting = undefined;

  return {
    url: baseUrl({ publicUrl: undefined, listen: settings.listen }),
    async close() {
      // Node closes only the connections that are idle at this moment, and would keep the rest open after their answers.
      const giveUpAtMs = clock.now() + settings.deadlineMs;
      const sweep = (): void => {
        // Clients connect ahead of need, and Node does not count a connection that never spoke as idle.
        for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
        if (clock.now() < giveUpAtMs) app.server.closeIdleConnections();
        else app.server.closeAllConnections();
        stopSweeping = clock.after(SWEEP_EVERY_MS, sweep);
      };
      let stopSweeping = clock.after(SWEEP_EVERY_MS, sweep);
      await app.close().finally(() => stopSweeping());
    },
  };
}

async function listen(app: FastifyInstance, { listen: { host, port } }: Settings): Promise<void> {
  await app.ready();
  await app.listen({ host, port }).catch((error: NodeJS.ErrnoException) => {
    const why = LISTEN_FAULTS[error.code ?? ""] ?? messageOf(error);
    throw new UserError(`Cannot listen on ${host}:${port}: ${why}. Set another address as "listen" in readback.yaml.`);
  });
}

/** It needs no credential, so it names the upstreams that are unavailable and leaves the reasons to the log. */
