import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import * as types from "@modelcontextprotocol/sdk/types.js";
import { cleanUp } from "../support/program.js";

export const ADAPTER = `
defaults: { settle: 0s }
lookups:
  me(): { tool: whoami, cache: 1h }
  page(id): { tool: get_page, args: { id: "\${id}" } }
tools:
  whoami: { effect: read }
  get_page: { effect: read }
  list_members: { effect: read }
  append:
    effect: write
    verify: [{ read: page(args.id), require: size(after.lines) == size(before.lines) + 1 }]
  pay: { effect: write, secret_args: [card], verify: none }
  erase:
    effect: irreversible
    secret_args: [card]
    verify: [{ read: page(args.id), expect: { erased: true } }]
  retitle:
    effect: write
    verify: [{ read: page(args.id), expect: { title: "\${args.line}" } }]
`;

const text = { type: "string" };
const tool = (name: string) => ({
  name,
  inputSchema: { type: "object", properties: { id: text, line: text, card: text } },
});

/** An MCP server on the real SDK that wants a token for everything. Only `ada` is listed `list_members`. */
export async function startWiki(holderOf: (token: string) => Promise<string | undefined>, issuer?: string) {
  const pages: Record<string, string[]> = {};
  const fields: Record<string, object> = {};
  const calls: { user: string; name: string; token: string }[] = [];
  /** Requests that came in a session that another user had opened. */
  const crossed: string[] = [];
  const down = new Set<string>();
  const sessions = new Map<string, { user: string; transport: StreamableHTTPServerTransport }>();

  function serverFor(user: string) {
    const server = new Server({ name: "wiki", version: "1" }, { capabilities: { tools: {}, resources: {} } });
    const names = [
      "whoami",
      "get_page",
      "append",
      "retitle",
      "pay",
      "erase",
      ...(user === "ada" ? ["list_members"] : []),
    ];
    server.setRequestHandler(types.ListToolsRequestSchema, () => ({ tools: names.map(tool) }) as never);
    server.setRequestHandler(types.ReadResourceRequestSchema, ({ params: { uri } }) => ({
      contents: [{ uri, text: user }],
    }));
    server.setRequestHandler(types.CallToolRequestSchema, ({ params: { name, arguments: args } }, { requestInfo }) => {
      const { id = "", line = "" } = args as Record<string, string>;
      if (name === "append") (pages[id] ??= []).push(`${user}: ${line}`);
      if (name === "erase") fields[id] = { erased: true };
      if (name === "retitle") fields[id] = { title: line };
      const value =
        name === "whoami"
          ? { user, sent: requestInfo?.headers.authorization }
          : { lines: pages[id] ?? [], erased: false, title: "", ...fields[id] };
      return { content: [{ type: "text", text: JSON.stringify(value) }] };
    });
    return server;
  }

  const http = createServer(async (request, response) => {
    if (request.url === "/metadata") {
      const metadata = { resource: url, authorization_servers: [issuer], scopes_supported: ["wiki"] };
      return void response.setHeader("content-type", "application/json").end(JSON.stringify(metadata));
    }
    const token = request.headers.authorization?.replace("Bearer ", "") ?? "";
    const user = token && (await holderOf(token));
    const challenge = `Bearer resource_metadata="${new URL("/metadata", url).href}"`;
    if (!user)
      return void response.writeHead(401, issuer ? { "www-authenticate": challenge } : {}).end(`bad token ${token}`);
    if (request.method !== "POST") return void response.writeHead(405).end();
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
    if (body.method === "tools/call") calls.push({ user, name: body.params.name, token });
    if (body.method === "tools/call" && down.has(user)) return void response.writeHead(503).end();
    let session = sessions.get(String(request.headers["mcp-session-id"]));
    if (!session) {
      const id = randomUUID();
      session = {
        user,
        transport: new StreamableHTTPServerTransport({ enableJsonResponse: true, sessionIdGenerator: () => id }),
      };
      sessions.set(id, session);
      await serverFor(user).connect(session.transport);
    }
    if (session.user !== user) crossed.push(user);
    await session.transport.handleRequest(request, response, body);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => http.close().closeAllConnections());
  const url = `http://127.0.0.1:${(http.address() as { port: number }).port}/mcp`;
  return { url, pages, calls, crossed, down, sent: (name: string) => calls.filter((each) => each.name === name) };
}

/** For a wiki whose tokens are `token-of-NAME`. */
export const byName = async (token: string) => /^token-of-(\w+)/.exec(token)?.[1];
