import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { join } from "node:path";
import { systemClock } from "../../src/base/clock.js";
import type { JsonObject } from "../../src/base/json.js";
import type { Peer } from "../../src/base/mcp.js";
import { systemRandom } from "../../src/base/random.js";
import type { Bounds, UpstreamSettings } from "../../src/config/settings.js";
import { connect } from "../../src/upstream/connect.js";
import type { McpConnection, RequestOptions } from "../../src/upstream/connection.js";
import { cleanUp } from "../support/program.js";

export const BOUNDS = { messageBytes: 4_000_000, depth: 128, lookups: 50, steps: 10_000 } as Bounds;
export const SECRET = "hunter2-0123456789";
export const server = (name: string) => join(import.meta.dirname, "servers", name);
export const text = (value: unknown) => ({
  content: [{ type: "text", text: typeof value === "string" ? value : JSON.stringify(value) }],
});

const DEFAULTS = { name: "up", timeoutMs: 30_000, args: [], env: {}, cwd: ".", headers: {}, transport: "auto" };

/** A started connection, with what it has logged and heard. */
export async function open(settings: object, clock = systemClock) {
  const logged: string[] = [];
  const write = (fields: object, message: string) => void logged.push(`${message} ${JSON.stringify(fields)}`);
  const log = { debug: write, info: write, warn: write, error: write };
  const all = { kind: "url" in settings ? "remote" : "stdio", ...DEFAULTS, ...settings } as UpstreamSettings;
  const deps = { clock, random: systemRandom, log, bounds: BOUNDS, secrets: [SECRET] };
  const connection = (await connect(all, deps)) as McpConnection;
  cleanUp(() => connection.close());
  const heard: { method: string; params: JsonObject }[] = [];
  if (connection.kind === "mcp") connection.listen((method, params) => heard.push({ method, params }));
  await connection.start();
  const request = (method: string, params: JsonObject, options: Partial<RequestOptions> = {}) =>
    connection.request(method, params, { timeoutMs: 30_000, purpose: "call", ...options });
  const call = (name: string, args: JsonObject = {}, options: Partial<RequestOptions> = {}) =>
    request("tools/call", { name, arguments: args }, options);
  return { connection, request, call, logged, heard };
}

export function peer(answer: (method: string) => JsonObject | Promise<JsonObject> = () => ({ action: "accept" })) {
  const told: { method: string; params: JsonObject }[] = [];
  const asked: string[] = [];
  const client: Peer = {
    capabilities: { elicitation: {}, sampling: {} },
    wantsProgress: true,
    notify: (method, params) => void told.push({ method, params }),
    ask: async (method) => (asked.push(method), answer(method)),
  };
  return { ...client, told, asked };
}

export async function listen(
  handle: (request: IncomingMessage, response: ServerResponse, body: string) => unknown,
  port = 0,
) {
  const http = createServer((request, response) => {
    let body = "";
    request.on("data", (data) => (body += data)).on("end", () => handle(request, response, body));
  });
  await once(http.listen(port, "127.0.0.1"), "listening");
  const close = () => (http.close(), http.closeAllConnections());
  cleanUp(close);
  return { url: `http://127.0.0.1:${(http.address() as { port: number }).port}`, http, close };
}

export interface Exchange {
  id: number;
  params: { name: string; arguments: JsonObject; cursor?: string };
  request: IncomingMessage;
  response: ServerResponse;
}

/** An MCP server over HTTP. A method returns its result, or nothing once it has dealt with the response itself. */
export async function scripted(methods: Record<string, (exchange: Exchange) => unknown>, port = 0) {
  const seen: string[] = [];
  const all: typeof methods = {
    initialize: () => ({ protocolVersion: "2025-11-25", capabilities: { tools: {} } }),
    "tools/list": () => ({ tools: [{ name: "work", inputSchema: { type: "object" } }] }),
    GET: ({ response }) => void response.writeHead(405).end(),
    ...methods,
  };
  const http = await listen((request, response, body) => {
    const { id, method = request.method, params } = JSON.parse(body || "{}");
    seen.push(method);
    if (id === undefined && method !== "GET") return response.writeHead(202).end();
    const result = all[method]?.({ id, params, request, response });
    if (all[method] && result === undefined) return undefined;
    const reply = result ? { result } : { error: { code: -32601, message: "Method not found" } };
    return response
      .writeHead(200, { "content-type": "application/json" })
      .end(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
  }, port);
  return { ...http, count: (method: string) => seen.filter((each) => each === method).length };
}

export function isRunning(pid: number) {
  const { stdout } = spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" });
  return /^[^Z]/.test(stdout.trim());
}
