import { once } from "node:events";
import { createServer } from "node:http";
import { beforeAll, expect, it } from "vitest";
import { cleanUp, KEYS, serve } from "../support/program.js";

const form = (message: string) => ({
  method: "elicitation/create",
  params: { message, requestedSchema: { type: "object", properties: {} } },
});
const object = (properties = {}) => ({ type: "object", properties });
const TOOLS = [
  { name: "routed", inputSchema: object({ region: { type: "string", "x-mcp-header": "Region" } }) },
  { name: "two_questions", inputSchema: object() },
  { name: "needs_sampling", inputSchema: object() },
  { name: "as_task", inputSchema: object(), execution: { taskSupport: "required" } },
];

function answer({ method, params }: any) {
  if (method === "server/discover")
    return { result: { supportedVersions: ["2026-07-28"], capabilities: { tools: {} } } };
  if (method === "tools/list") return { result: { tools: TOOLS } };
  if (params.name === "needs_sampling")
    return { error: { code: -32021, message: "Needs sampling", data: { requiredCapabilities: { sampling: {} } } } };
  if (params.name === "two_questions" && !params.inputResponses)
    return { result: { resultType: "input_required", inputRequests: { who: form("Who?"), when: form("When?") } } };
  return { result: { content: [{ type: "text", text: JSON.stringify(params.inputResponses ?? "ok") }] } };
}

let url: string;

beforeAll(async () => {
  const server = createServer(async (request, response) => {
    const message = JSON.parse(Buffer.concat(await request.toArray()).toString());
    const { result, error } = answer(message);
    const whole = result && { resultType: "complete", ttlMs: 60_000, cacheScope: "public", ...result };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ jsonrpc: "2.0", id: message.id, result: whole, error }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => server.close().closeAllConnections());
  const upstream = { url: `http://127.0.0.1:${(server.address() as { port: number }).port}`, adapter: "a.yaml" };
  const tools = Object.fromEntries(TOOLS.map(({ name }) => [name, { effect: "read" }]));
  const files = { "a.yaml": { tools }, "p.yaml": { allow: ["x.*"] } };
  ({ url } = await serve({ upstreams: { x: upstream }, policies: ["p.yaml"] }, files));
});

async function post(method: string, params: Record<string, unknown>, more = {}) {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": { elicitation: { form: {} } },
  };
  const named = typeof params.name === "string" && { "mcp-name": params.name };
  const protocol = { "mcp-protocol-version": "2026-07-28", "mcp-method": method, ...named, ...more };
  const response = await fetch(`${url}/mcp`, {
    method: "POST",
    headers: { authorization: `Bearer ${KEYS.agent}`, "content-type": "application/json", ...protocol },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { ...params, _meta } }),
  });
  return { status: response.status, ...((await response.json()) as any) };
}

it.each([
  [{ region: "eu" }, "eu", 200],
  [{ region: "é" }, "=?base64?w6k=?=", 200],
  [{}, undefined, 200],
  [{ region: "us" }, "eu", 400],
  [{ region: "eu" }, undefined, 400],
  [{}, "eu", 400],
])("answers the arguments %j with the header %j by %i", async (args, header, status) => {
  const reply = await post("tools/call", { name: "routed", arguments: args }, header && { "mcp-param-region": header });
  expect(reply.status).toBe(status);
});

it("puts an upstream's questions to the client together, under their own keys", async () => {
  const { inputRequests, requestState } = (await post("tools/call", { name: "two_questions" })).result;
  expect(Object.keys(inputRequests)).toEqual(["who", "when"]);
  const inputResponses = { who: { action: "accept", content: {} }, when: { action: "decline" } };
  const { result } = await post("tools/call", { name: "two_questions", requestState, inputResponses });
  expect(JSON.parse(result.content[0].text)).toEqual(inputResponses);
});

it("passes on the error that names a capability which the client lacks", async () => {
  expect(await post("tools/call", { name: "needs_sampling" })).toMatchObject({
    status: 400,
    error: { code: -32021, data: { requiredCapabilities: { sampling: {} } } },
  });
});

it("withholds a tool that runs only as a task", async () => {
  expect((await post("tools/list", {})).result.tools.map(({ name }: any) => name)).not.toContain("as_task");
});
