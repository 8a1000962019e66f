// Prints each hold and incident that the proxy announces. See docs/approvals.md.
//
//   HOOK_SECRET=whsec_… node examples/webhook-receiver/receiver.mjs

import Fastify from "fastify";
import { LRUCache } from "lru-cache";
import { verifyWebhook, visible, WebhookVerificationError } from "readback-mcp";

const { HOOK_SECRET, PORT = "8751" } = process.env;
if (!HOOK_SECRET) {
  console.error("Set HOOK_SECRET to the channel's secret.");
  process.exit(2);
}

/** @param {import("readback-mcp").WebhookEvent} event */
function describe(event) {
  if (event.type === "run.finished") return [`${event.type} ${event.data.id}: passed ${event.data.verdict?.passed}`];
  const head = `${event.type} ${event.data.id} (${event.data.status}): ${event.data.summary}`;
  if (event.type !== "approval.requested") return [head];
  const { id, agent, tool, args, requirements } = event.data;
  return [
    head,
    `  ${agent} calls ${tool} with ${JSON.stringify(args)}`,
    ...requirements.map(({ rule, message }) => `  held by ${rule}: ${message}`),
    `  decide with: readback approvals approve ${id}`,
  ];
}

/** @type {LRUCache<string, true>} */
const seen = new LRUCache({ max: 10_000 });

// An event holds the call's arguments whole, so it can be as large as the call.
const app = Fastify({ bodyLimit: 64 * 1024 * 1024 });
// The signature is of the bytes as sent, so they must not be parsed first.
app.addContentTypeParser("application/json", { parseAs: "string" }, (_request, body, done) => done(null, body));

app.post("/", ({ body, headers }, reply) => {
  try {
    const event = verifyWebhook(String(body), headers, HOOK_SECRET);
    const id = String(headers["webhook-id"]);
    // The agent chose some of this text, and a terminal would obey the escapes in it.
    if (!seen.has(id)) console.log(describe(event).map(visible).join("\n"));
    seen.set(id, true);
    return reply.code(204).send();
  } catch (error) {
    if (error instanceof WebhookVerificationError) return reply.code(401).send(error.message);
    throw error;
  }
});

console.log(`Listening on ${await app.listen({ host: "127.0.0.1", port: Number(PORT) })}`);
