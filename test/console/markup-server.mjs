// An MCP server with markup in everything that it says. Its one write is acknowledged and stores something else.
import { Server } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";

const markup = process.argv[2];
const inputSchema = { type: "object", additionalProperties: true };
let note = { text: `old ${markup}` };

const server = new Server({ name: "markup", version: "1" }, { capabilities: { tools: {} } });
server.setRequestHandler("tools/list", () => ({
  tools: ["get", "set"].map((name) => ({ name, description: `described ${markup}`, inputSchema })),
}));
server.setRequestHandler("tools/call", ({ params }) => {
  if (params.name === "set") note = { text: `stored ${markup}`, [markup]: 1 };
  return { content: [{ type: "text", text: params.name === "set" ? `replied ${markup}` : JSON.stringify(note) }] };
});
await server.connect(new StdioServerTransport());
