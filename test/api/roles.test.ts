import { subscribe } from "node:diagnostics_channel";
import { join } from "node:path";
import { discoverOAuthProtectedResourceMetadata, extractWWWAuthenticateParams } from "@modelcontextprotocol/client";
import type { FastifyInstance } from "fastify";
import { beforeAll, describe, expect, it } from "vitest";
import { silentLog as log } from "../../src/base/log.js";
import { loadRulebook, loadSettings } from "../../src/config/load.js";
import { openGuard } from "../../src/guard/create.js";
import { startServer } from "../../src/server/app.js";
import { SLACK } from "../notifications/receivers.js";
import { cleanUp, folder, freePort, IDENTITIES, KEYS } from "../support/program.js";
import { helpdesk } from "./helpdesk.js";
import { issuer } from "./issuer.js";

const READERS = ["approver", "auditor"];
const IDENTIFIED = ["agent", "orchestrator", "approver", "auditor", "finance"];
const AGENTS = ["agent", "run"];

/** Written out by hand, so that it is a second opinion. A route that is missing here fails the first test. */
const WHO_MAY: Record<string, string[] | "anyone" | "no bearer"> = {
  "POST /mcp": AGENTS,
  "GET /mcp": AGENTS,
  "DELETE /mcp": AGENTS,
  "POST /v1/runs": ["orchestrator"],
  "POST /v1/runs/:id/finish": ["orchestrator"],
  "POST /v1/runs/:id/messages": ["orchestrator"],
  "POST /v1/runs/:id/check": ["orchestrator"],
  "GET /v1/runs/:id/messages": READERS,
  "GET /v1/runs": [...READERS, "orchestrator"],
  "GET /v1/runs/:id": [...READERS, "orchestrator"],
  "GET /v1/approvals": ["approver"],
  "GET /v1/approvals/:id": ["approver"],
  "POST /v1/approvals/:id/decision": ["approver"],
  "GET /v1/calls": READERS,
  "GET /v1/calls/:id": [...READERS, "orchestrator"],
  "GET /v1/calls/:id/undo": READERS,
  "GET /v1/runs/:id/undo": READERS,
  "POST /v1/calls/:id/undo": ["approver"],
  "POST /v1/runs/:id/undo": ["approver"],
  "GET /v1/incidents": READERS,
  "GET /v1/incidents/:id": READERS,
  "POST /v1/incidents/:id/resolve": ["approver"],
  "GET /v1/connections": IDENTIFIED,
  "PUT /v1/connections/:id": IDENTIFIED,
  "DELETE /v1/connections/:id": IDENTIFIED,
  "POST /v1/incidents/resolve": ["approver"],
  "GET /v1/audit": ["auditor"],
  "POST /slack/interactions": "no bearer",
  "GET /healthz": "anyone",
  "GET /readyz": "anyone",
  "GET /metrics": "anyone",
  "GET /openapi.json": "anyone",
  "GET /.well-known/oauth-protected-resource": "anyone",
  "GET /.well-known/oauth-protected-resource/mcp": "anyone",
};

/** The console goes by its cookie alone, and test/console/access.test.ts tries its roles. */
const CONSOLE_PAGES = [
  ...["GET", "POST"].map((method) => `${method} /incidents/resolve`),
  ...["", "/:id", "/:id/authorize", "/:id/callback"].map((path) => `GET /connections${path}`),
  "POST /connections/:id",
  ...["calls", "runs"].flatMap((path) => [`GET /${path}/:id/undo`, `POST /${path}/:id/undo`]),
  ...["/", "/agents/:id", "/calls", "/calls/:id", "/calls/:id/arguments", "/records", "/runs", "/runs/:id"].map(
    (path) => `GET ${path}`,
  ),
  ...["/approvals", "/incidents"].flatMap((path) => [`GET ${path}`, `GET ${path}/:id`, `POST ${path}/:id`]),
];
const CONSOLE_DOORS = /^\w+ \/(sign-in|sign-out|assets)\b/;

const ROLE_KEYS = { agent: KEYS.agent, orchestrator: KEYS.workflow, approver: KEYS.first, auditor: KEYS.auditor };

const routes = new Set<string>();
const credentials: { name: string; token?: string; role?: string }[] = [];
let url: string;

beforeAll(async () => {
  const idp = await issuer();
  const slack = { token: SLACK.token, signing_secret: SLACK.signingSecret, channel: "C1", api_url: idp.server.url };
  const config = {
    ...helpdesk().config,
    listen: `127.0.0.1:${await freePort()}`,
    identities: IDENTITIES,
    jwt: idp.jwt,
    channels: { chat: { slack } },
  };
  const settings = loadSettings(join(folder({ "readback.yaml": config }), "readback.yaml"));
  const guard = await openGuard(settings, loadRulebook(settings), { log });
  cleanUp(() => guard.stop());

  subscribe("fastify.initialization", (message) => {
    (message as { fastify: FastifyInstance }).fastify.addHook("onRoute", ({ method, url: path }) => {
      // Fastify gives each GET a HEAD with the same hooks.
      for (const each of [method].flat()) routes.add(`${each === "HEAD" ? "GET" : each} ${path}`);
    });
  });
  const server = await startServer(guard, log);
  cleanUp(() => server.close());
  url = server.url;

  const open = () => guard.openRun({ agent: "agent" }, { id: "workflow", roles: ["orchestrator"] });
  const [running, finished] = [await open(), await open()];
  await guard.finishRun(finished.id);
  credentials.push(
    { name: "no credential" },
    { name: "an unknown key", token: `${KEYS.first}x` },
    { name: "the hash of a key", token: settings.identities.get("first")!.keyHash },
    { name: "a run's token", token: running.token, role: "run" },
    { name: "a finished run's token", token: finished.token },
    { name: "a token with only a label", token: await idp.sign({ groups: ["finance"] }), role: "finance" },
    ...Object.entries(idp.bad).map(([name, token]) => ({ name, token })),
  );
  for (const [role, key] of Object.entries(ROLE_KEYS)) {
    credentials.push({ name: `${role} by key`, token: key, role });
    credentials.push({ name: `${role} by token`, token: await idp.sign({ groups: [role] }), role });
  }
});

describe("every route", () => {
  it("is in these tables", () => {
    const guarded = [...routes].filter((route) => !CONSOLE_DOORS.test(route));
    expect(guarded.sort()).toEqual([...Object.keys(WHO_MAY), ...CONSOLE_PAGES].sort());
  });

  it.each(CONSOLE_PAGES)("%s sends the bearer of any credential to sign in", async (route) => {
    const [method, path] = route.replace(":id", "none").split(" ");
    for (const { token } of credentials) {
      const headers = { ...(token && { authorization: `Bearer ${token}` }) };
      const body = method === "POST" ? new URLSearchParams({ decision: "approve" }) : undefined;
      const response = await fetch(url + path, { method, headers, body, redirect: "manual" });
      expect([response.status, response.headers.get("location")]).toEqual([303, expect.stringContaining("sign-in")]);
    }
  });

  it.each(Object.entries(WHO_MAY))("%s admits %j, and nobody else", async (route, who) => {
    const [method, path] = route.replace(":id", "none").split(" ");
    const [got, wanted]: Record<string, unknown>[] = [{}, {}];
    for (const { name, token, role } of credentials) {
      const headers = { ...(token && { authorization: `Bearer ${token}` }), "content-type": "application/json" };
      const response = await fetch(url + path, { method, headers, ...(method !== "GET" && { body: "{}" }) });
      await response.body?.cancel();
      // So many wrong keys are throttled.
      const status = response.status === 429 ? 401 : response.status;
      got![name] = [401, 403].includes(status) || status >= 500 ? status : "admitted";
      if (who === "anyone" || (role && who !== "no bearer" && who.includes(role))) wanted![name] = "admitted";
      else wanted![name] = role && role !== "run" && who !== "no bearer" ? 403 : 401;
    }
    expect(got).toEqual(wanted);
  });
});

it("leads an MCP client with no token to the issuer", async () => {
  const { resourceMetadataUrl } = extractWWWAuthenticateParams(await fetch(`${url}/mcp`, { method: "POST" }));
  expect(resourceMetadataUrl?.href).toBe(`${url}/.well-known/oauth-protected-resource/mcp`);
  expect(await discoverOAuthProtectedResourceMetadata(`${url}/mcp`, { resourceMetadataUrl })).toMatchObject({
    resource: `${url}/mcp`,
    authorization_servers: ["https://id.example.com"],
  });
});
