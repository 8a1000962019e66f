import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";

/**
 * One `tools/call` as a bare POST, which the proxy takes without a session. A trial starts the scripted agent 120
 * times, and loading an MCP SDK would be most of its time. A real agent uses one: see ../connect.mjs.
 * @param {string} name
 * @param {Record<string, unknown>} args
 */
export async function callTool(name, args) {
  const { READBACK_URL: url, READBACK_TOKEN: token } = process.env;
  if (!url || !token) throw new Error("READBACK_URL and READBACK_TOKEN are not set. Start this with `readback trial`.");
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json", accept: "application/json" };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } });
  const [response] = await once(request(url, { method: "POST", headers }).end(body), "response");
  const { result, error } =
    /** @type {{ result?: { content: { text: string }[], isError?: boolean }, error: { message: string } }} */ (
      await json(response)
    );
  if (!result) return { text: error.message, isError: true };
  return { text: result.content.map(({ text }) => text).join("\n"), isError: result.isError === true };
}
