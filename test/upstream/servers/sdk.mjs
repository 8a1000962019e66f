// One MCP server on the official SDK, served as `node sdk.mjs <stdio | stdio-modern | http | http-modern | sse> [port]`.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import * as sdk from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const [mode, port] = process.argv.slice(2);
const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
const counts = { cancelled: 0, waiting: 0 };
const handler = mode === "http-modern" ? sdk.createMcpHandler(build, { legacy: "reject" }) : undefined;
let grown = false;

function build() {
  const capabilities = { logging: {}, tools: { listChanged: true }, resources: { subscribe: true } };
  const mcp = new sdk.McpServer({ name: "fixture", version: "1" }, { capabilities, instructions: "Be brief." });
  const tool = (name, shape, run) => mcp.registerTool(name, { inputSchema: z.object(shape) }, run);
  const subscribed = new Set();
  mcp.server.setRequestHandler("resources/subscribe", ({ params }) => (subscribed.add(params.uri), {}));
  mcp.server.setRequestHandler("resources/unsubscribe", ({ params }) => (subscribed.delete(params.uri), {}));

  tool("echo", { text: z.string() }, (args) => text(args.text));
  tool("route", { region: z.string().meta({ "x-mcp-header": "Region" }) }, (args) => text(args.region));
  tool("big", { bytes: z.number() }, (args) => text("é".repeat(args.bytes / 2)));
  tool("counts", {}, () => text(JSON.stringify(counts)));
  tool("exit", {}, () => process.exit(1));
  tool("wait", {}, async (_, { mcpReq }) => {
    counts.waiting += 1;
    await sleep(60_000, null, { signal: mcpReq.signal }).catch(() => (counts.cancelled += 1));
    return text("waited");
  });
  tool("report", {}, async (_, { mcpReq }) => {
    const params = { progressToken: mcpReq._meta.progressToken, progress: 1 };
    await mcpReq.notify({ method: "notifications/progress", params });
    await mcpReq.log("debug", "working");
    return text(mcpReq._meta["example.com/trace"]);
  });
  const asking =
    (question) =>
    (_, { mcpReq }) => {
      const given = mcpReq.inputResponses?.question;
      return given ? text(JSON.stringify(given)) : sdk.inputRequired({ inputRequests: { question } });
    };
  tool(
    "confirm",
    {},
    asking(sdk.inputRequired.elicit({ message: "Sure?", requestedSchema: z.object({ sure: z.boolean() }) })),
  );
  tool("sample", {}, asking(sdk.inputRequired.createMessage({ messages: [], maxTokens: 1 })));
  tool("touch", { uri: z.string() }, async ({ uri }) => {
    if (handler) handler.notify.resourceUpdated(uri);
    else if (mode === "stdio-modern" || subscribed.has(uri)) await mcp.server.sendResourceUpdated({ uri });
    return text("touched");
  });
  tool("grow", {}, () => {
    grown = true;
    tool("grown", {}, () => text("new"));
    handler?.notify.toolsChanged();
    return text("grew");
  });
  if (grown) tool("grown", {}, () => text("new"));
  return mcp;
}

const sessions = new Map();

async function withSessions(request) {
  const id = request.headers.get("mcp-session-id");
  if (id) return sessions.get(id)?.handleRequest(request) ?? new Response(null, { status: 404 });
  const transport = new sdk.WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (opened) => void sessions.set(opened, transport),
  });
  await build().connect(transport);
  return transport.handleRequest(request);
}

async function serveWeb(request, response) {
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  const { method, headers } = request;
  const body = method === "POST" ? Readable.toWeb(request) : undefined;
  const web = new Request(`http://127.0.0.1${request.url}`, {
    method,
    headers,
    body,
    duplex: "half",
    signal: gone.signal,
  });
  const answer = await (handler ? handler.fetch(web) : withSessions(web));
  response.writeHead(answer.status, Object.fromEntries(answer.headers)).flushHeaders();
  if (answer.body)
    Readable.fromWeb(answer.body, { signal: gone.signal })
      .on("error", () => {})
      .pipe(response);
  else response.end();
}

async function serveSse(request, response) {
  const { SSEServerTransport } = await import("@modelcontextprotocol/sdk/server/sse.js");
  if (request.method === "GET") {
    const transport = new SSEServerTransport("/messages", response);
    sessions.set(`/messages?sessionId=${transport.sessionId}`, transport);
    await build().connect(transport);
  } else await (sessions.get(request.url)?.handlePostMessage(request, response) ?? response.writeHead(404).end());
}

if (mode.startsWith("stdio")) serveStdio(build, mode === "stdio-modern" ? { legacy: "reject" } : {});
else createServer(mode === "sse" ? serveSse : serveWeb).listen(Number(port), "127.0.0.1", () => console.log("ready"));
