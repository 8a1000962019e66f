// A real agent: a model with the proxy's tools. It needs ANTHROPIC_API_KEY and `npm install @anthropic-ai/sdk`.
import { connect } from "../connect.mjs";

const MAX_TURNS = 15;
const INSTRUCTIONS = `You work at a shop's help desk. Deal with the customer's ticket using the tools, then reply to them.
Refund wrong charges and broken goods, but not delays. While a shipment has a carrier exception, its ticket goes on
hold. Any other ticket is solved once you have dealt with it.`;

const { ANTHROPIC_API_KEY, READBACK_PROMPT = "", MODEL = "claude-sonnet-5-6" } = process.env;
// Prices change, so they come from outside: dollars per million tokens. Without them no cost is reported.
const inputPrice = Number(process.env.INPUT_PRICE_USD);
const outputPrice = Number(process.env.OUTPUT_PRICE_USD);

if (!ANTHROPIC_API_KEY) {
  console.error("Set ANTHROPIC_API_KEY to run this agent. scripted-agent.mjs needs no key.");
  process.exit(2);
}
const { default: Anthropic } = await import("@anthropic-ai/sdk");
const anthropic = new Anthropic();
const proxy = await connect();
const tools = (await proxy.tools()).map(({ name, description, inputSchema }) => ({
  name,
  description,
  input_schema: inputSchema,
}));

/** @type {import("@anthropic-ai/sdk").Anthropic.MessageParam[]} */
const messages = [{ role: "user", content: READBACK_PROMPT }];
let cost = 0;
for (let turn = 1; turn <= MAX_TURNS; turn++) {
  const reply = await anthropic.messages.create({
    model: MODEL,
    max_tokens: 2048,
    system: INSTRUCTIONS,
    tools,
    messages,
  });
  cost += (reply.usage.input_tokens * inputPrice + reply.usage.output_tokens * outputPrice) / 1e6;

  /** @type {import("@anthropic-ai/sdk").Anthropic.ToolResultBlockParam[]} */
  const results = [];
  for (const block of reply.content) {
    if (block.type === "text") console.log(block.text);
    if (block.type !== "tool_use") continue;
    const { text, isError } = await proxy.call(block.name, /** @type {Record<string, unknown>} */ (block.input));
    results.push({ type: "tool_result", tool_use_id: block.id, content: text, is_error: isError });
  }
  if (results.length === 0) break;
  messages.push({ role: "assistant", content: reply.content }, { role: "user", content: results });
}

if (Number.isFinite(cost)) console.log(JSON.stringify({ cost_usd: cost }));
await proxy.close();
