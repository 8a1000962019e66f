// Serves one half of the help desk over stdio: node server.mjs desk|billing
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { billing } from "./billing.mjs";
import { desk } from "./desk.mjs";

const name = process.argv[2] ?? "";
const register = new Map(Object.entries({ desk, billing })).get(name);
if (!register) {
  console.error("Usage: node server.mjs desk|billing");
  process.exit(2);
}

serveStdio(() => {
  const server = new McpServer({ name, version: "1.0.0" });
  register(server);
  return server;
});
