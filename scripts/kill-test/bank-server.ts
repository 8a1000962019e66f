import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { JsonObject } from "../../src/base/json.js";
import { type Bank, TOOLS } from "../../test/simulator/bank.js";

type Message = {
  id?: number;
  method: string;
  params: { protocolVersion: string; name: string; arguments: JsonObject };
};

/** The bank as an MCP server. It speaks HTTP by hand, so that its faults can be faults of the wire. */
export async function serveBank(bank: Bank): Promise<{ url: string; close(): void }> {
  async function answer(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = (await json(request)) as Message;
    const reply = (body: object): unknown =>
      response
        .writeHead(200, { "content-type": "application/json" })
        .end(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
    if (id === undefined) return response.writeHead(202).end();
    if (method === "initialize") {
      const serverInfo = { name: "bank", version: "1" };
      return reply({ result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
    }
    if (method === "tools/list") return reply({ result: { tools: TOOLS } });
    if (method !== "tools/call") return reply({ error: { code: -32601, message: "Method not found" } });
    const attempt = await bank.handle(params.name, params.arguments);
    if (attempt.end === "answered") return reply({ result: attempt.result });
    if (attempt.end === "http_error") return response.writeHead(attempt.status).end(attempt.body);
    return attempt.end === "timed_out" ? undefined : response.destroy();
  }
  // A request is cut short when its sender is killed.
  const server = createServer((request, response) => void answer(request, response).catch(() => response.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`,
    close: () => server.close().closeAllConnections(),
  };
}
