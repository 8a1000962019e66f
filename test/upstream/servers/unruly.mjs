// A stdio MCP server with bad manners, written without an SDK so that it can send anything.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const { STARTS, STUBBORN } = process.env;
if (STARTS) appendFileSync(STARTS, `${process.pid}\n`);
if (STUBBORN) {
  process.on("SIGTERM", () => {});
  setInterval(() => {}, 1000);
}
console.log("Unruly server v1 ready!");

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const text = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
const held = [];

const tools = {
  env: (id) => send({ id, result: text(Object.keys(process.env)) }),
  raw: (id, { lines }) => console.log(lines.join("\n").replaceAll("$ID", id)),
  flood: (id) =>
    process.stderr.write(`token ${process.env.TOKEN}\n`.repeat(200_000), () => send({ id, result: text(1) })),
  split(id) {
    const bytes = Buffer.from(`${JSON.stringify({ jsonrpc: "2.0", id, result: text("😀") })}\n`);
    const middle = bytes.indexOf(0xf0) + 2;
    process.stdout.write(bytes.subarray(0, middle), () =>
      setTimeout(() => process.stdout.write(bytes.subarray(middle)), 20),
    );
  },
  hold: (id) => held.push(id),
  release: (id) => [...held.splice(0), id].forEach((each) => send({ id: each, result: text("released") })),
  ask: (id) => send({ id: `for-${id}`, method: "elicitation/create", params: { message: "Sure?" } }),
  ask_and_release(id) {
    tools.ask(id);
    for (const each of held.splice(0)) send({ id: each, result: text("released") });
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (method === "initialize") send({ id, result: { protocolVersion: "2025-06-18", capabilities: { tools: {} } } });
  else if (method === "tools/list") send({ id, result: { tools: Object.keys(tools).map((name) => ({ name })) } });
  else if (method === "tools/call") tools[params.name](id, params.arguments);
  else if (typeof id === "string") send({ id: Number(id.slice("for-".length)), result: text(result) });
  // As some servers do on a request that they do not know.
  else if (method && id !== undefined) process.exit(1);
}
