// The stdio upstream behind every contender. It does as little as it can, so that what is measured is the proxy.
// Its arguments are how many tools to list, how many milliseconds a call takes, and the size of a note's attachment.
import { createInterface } from "node:readline";

/** @typedef {{ id: string, text: string }} Args */

const [toolCount = 0, delayMs = 0, recordBytes = 0] = process.argv.slice(2).map(Number);
const attachment = recordBytes > 0 ? "lorem ipsum ".repeat(recordBytes / 12) : undefined;

/** @type {Map<string, string>} */
const notes = new Map();
const text = { type: "string" };
/** @param {string} name @param {Record<string, object>} properties */
const tool = (name, properties) => ({
  name,
  inputSchema: { type: "object", properties, required: Object.keys(properties) },
});
const tools = [tool("echo", { text }), tool("get_note", { id: text }), tool("set_note", { id: text, text })];
while (tools.length < toolCount) tools.push(tool(`other_${tools.length}`, { text }));

/** @param {string} name @param {Args} args */
function run(name, { id, text }) {
  if (name === "set_note") notes.set(id, text);
  return name === "get_note" || name === "set_note"
    ? JSON.stringify({ id, text: notes.get(id) ?? "", attachment })
    : text;
}

/** @param {string} method @param {{ protocolVersion: string, name: string, arguments: Args }} params */
function answer(method, params) {
  if (method === "tools/call")
    return { result: { content: [{ type: "text", text: run(params.name, params.arguments) }] } };
  if (method === "tools/list") return { result: { tools } };
  if (method === "ping") return { result: {} };
  if (method !== "initialize") return { error: { code: -32601, message: "Method not found" } };
  const serverInfo = { name: "bench", version: "1" };
  return { result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } };
}

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const reply = () => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...answer(method, params) })}\n`);
  if (delayMs > 0) setTimeout(reply, delayMs);
  else reply();
});
