// What 1,000 connected users, of whom 100 are active, add to the proxy's resident memory. Linux only.
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { freePort, scratch } from "../scripts/local.js";
import { ReadbackClient } from "../src/client/index.js";
import { startReadback, stop } from "./contenders.js";
import { KEYS } from "./files.js";
import { Session } from "./session.js";
import { judge } from "./targets.js";

const CONNECTED = 1000;
const ACTIVE = 100;
const CALLS_EACH = Number(process.argv[2] ?? 100);
const TOOLS = 50;

const keyOf = (user: number): string => `key-of-user-${user}-0123456789abcdef0123456789`;
const tokenOf = (user: number): string => `${user}.${"t".repeat(1000)}`;

/** The worst case: each user has a session with an open event stream, and a tool list unlike anyone else's. */
const upstream = createServer((request, response) => {
  const user = /^Bearer (\d+)\./.exec(request.headers.authorization ?? "")?.[1];
  if (user === undefined) return void response.writeHead(401).end();
  if (request.method === "GET") return response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  void text(request).then((body) => {
    const { id, method } = JSON.parse(body || "{}") as { id?: unknown; method?: string };
    if (id === undefined) return response.writeHead(202).end();
    response.writeHead(200, { "content-type": "application/json", "mcp-session-id": user });
    return response.end(JSON.stringify({ jsonrpc: "2.0", id, ...answer(method, user) }));
  });
});

function answer(method: string | undefined, user: string): object {
  const serverInfo = { name: "bench", version: "1" };
  if (method === "initialize")
    return { result: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo } };
  if (method === "tools/call") return { result: { content: [{ type: "text", text: `I am user ${user}.` }] } };
  if (method !== "tools/list") return { error: { code: -32601, message: "Method not found" } };
  const inputSchema = { type: "object", properties: { id: { type: "string" }, text: { type: "string" } } };
  const description = `A tool of user ${user}. ${"It does something. ".repeat(20)}`;
  return {
    result: { tools: Array.from({ length: TOOLS }, (_, n) => ({ name: `tool_${n}`, description, inputSchema })) },
  };
}

const [port, dir] = [await freePort(), scratch()];
upstream.listen(port, "127.0.0.1");
writeFileSync(join(dir, "wiki.yaml"), "tools: { tool_0: { effect: read } }");
writeFileSync(join(dir, "policy.yaml"), "allow: [wiki.*]");
const users = Array.from({ length: CONNECTED }, (_, user) => user);
const proxy = await startReadback({
  secret_key: "a-secret-key-for-the-benchmark-0123456789",
  policies: [join(dir, "policy.yaml")],
  upstreams: {
    wiki: { url: `http://127.0.0.1:${port}/mcp`, adapter: join(dir, "wiki.yaml"), user_auth: { token: {} } },
  },
  identities: {
    agent: { key: KEYS.agent, roles: ["agent"] },
    ...Object.fromEntries(users.map((user) => [`user-${user}`, { key: keyOf(user), roles: ["agent"] }])),
  },
});
const megabytes = (field: string): number =>
  Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${proxy.process.pid}/status`, "utf8"))?.[1]) / 1024;

const connect = (user: number): Promise<unknown> =>
  new ReadbackClient({ url: `http://127.0.0.1:${proxy.port}`, key: keyOf(user) }).connect("wiki", tokenOf(user));

async function work(user: number): Promise<Session> {
  const session = await Session.open(proxy.port, keyOf(user));
  for (let call = 0; call < CALLS_EACH; call++) await session.call("tool_0", {}, `I am user ${user}.`);
  return session;
}

await connect(0);
const sessions = [await work(0)];
const before = megabytes("VmRSS");
for (let from = 0; from < CONNECTED; from += 20) await Promise.all(users.slice(from, from + 20).map(connect));
const idle = megabytes("VmRSS");
sessions.push(...(await Promise.all(users.slice(0, ACTIVE).map(work))));
const peak = megabytes("VmHWM");
console.log(
  `${before.toFixed(0)} MB with one user, ${idle.toFixed(0)} MB with all connected, ${peak.toFixed(0)} MB at most`,
);
for (const session of sessions) session.close();
await stop(proxy);
upstream.close().closeAllConnections();
judge(`MB added by ${CONNECTED} connected users with ${ACTIVE} active`, peak - before, { under: 100 });
