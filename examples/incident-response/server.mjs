// The responder's MCP tools, over stdio. Like most such servers, it reports what the API accepted, not what happened.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

/**
 * @param {string} method
 * @param {string[]} path
 * @param {{ body?: object, query?: Record<string, string> }} [options]
 */
async function api(method, path, { body, query } = {}) {
  const url = `${process.env.PLANE_URL}/${path.map(encodeURIComponent).join("/")}?${new URLSearchParams(query).toString()}`;
  const headers = {
    authorization: `Bearer ${process.env.PLANE_TOKEN}`,
    ...(body && { "content-type": "application/json" }),
  };
  const response = await fetch(url, { method, headers, ...(body && { body: JSON.stringify(body) }) });
  const text = await response.text();
  if (!response.ok) throw new Error(`HTTP ${response.status}: ${text}`);
  return text;
}

/** @param {string} text */
const say = (text) => ({ content: [{ type: /** @type {const} */ ("text"), text }] });

serveStdio(() => {
  const server = new McpServer({ name: "soc", version: "1.0.0" });
  /** @param {string} description */
  const byId = (description) => ({ description, inputSchema: z.object({ id: z.string() }) });

  server.registerTool("isolate_endpoint", byId("Cut a host off from the network."), async ({ id }) =>
    say(await api("PATCH", ["endpoints", id], { body: { isolation: "full" } })),
  );
  server.registerTool("revoke_credential", byId("Revoke a credential and end its sessions."), async ({ id }) => {
    const revoked = await api("PATCH", ["credentials", id], { body: { status: "revoked" } });
    const sessions = JSON.parse(await api("GET", ["sessions"], { query: { credential: id } }));
    for (const session of sessions.items) await api("DELETE", ["sessions", session.id]);
    return say(revoked);
  });
  server.registerTool("close_firewall_rule", byId("Make a firewall rule deny its traffic."), async ({ id }) =>
    say(await api("PATCH", ["rules", id], { body: { action: "deny" } })),
  );
  server.registerTool("list_exceptions", byId("List the exceptions on a host, credential or rule."), async ({ id }) =>
    say(await api("GET", ["exceptions"], { query: { target: id } })),
  );
  server.registerTool("remove_exception", byId("Withdraw an exception."), async ({ id }) =>
    say(await api("DELETE", ["exceptions", id])),
  );
  server.registerTool(
    "open_case",
    { description: "Open a case for an alert.", inputSchema: z.object({ alert: z.string(), title: z.string() }) },
    async (body) => say(await api("POST", ["cases"], { body })),
  );
  return server;
});
