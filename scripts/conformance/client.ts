// The client that the conformance suite starts: the built proxy, with an agent behind it that does what each scenario asks.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { PROGRAM, scratch } from "../local.js";

type ToolCall = { name: string; arguments: Record<string, unknown> };

/** The proxy enforces a tool's types, and one scenario's null does not fit its own schema. It accepts an omission too. */
const withoutNulls = (args: ToolCall["arguments"]): ToolCall["arguments"] =>
  Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null));

const dir = scratch();
const files = {
  "readback.yaml": { upstreams: { suite: { url: process.argv.at(-1) } }, policies: ["policy.yaml"] },
  "policy.yaml": {
    allow: ["suite.*"],
    resources: ["suite.*"],
    prompts: ["suite.*"],
    rules: [{ id: "all", tools: ["suite.*"], then: "auto_approve" }],
  },
};
for (const [name, content] of Object.entries(files)) writeFileSync(join(dir, name), JSON.stringify(content));

const agent = new Client({ name: "agent", version: "1" }, { capabilities: { elicitation: { form: {} } } });
agent.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { confirmed: true } }));
await agent.connect(new StdioClientTransport({ command: process.execPath, args: [PROGRAM, "stdio"], cwd: dir }));

const { tools } = await agent.listTools();
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}") as { toolCalls?: ToolCall[] };
const KNOWN: Record<string, ToolCall["arguments"]> = {
  valid_tool: { region: "eu" },
  add_numbers: { a: 1, b: 2 },
  json_schema_echo: { schema: tools.find(({ name }) => name === "json_schema_2020_12_tool")?.inputSchema },
};
for (const call of context.toolCalls ?? tools.map(({ name }) => ({ name, arguments: KNOWN[name] ?? {} })))
  await agent.callTool({ ...call, arguments: withoutNulls(call.arguments) });

const offered = agent.getServerCapabilities();
for (const { uri } of offered?.resources ? (await agent.listResources()).resources : [])
  await agent.readResource({ uri });
for (const { name } of offered?.prompts ? (await agent.listPrompts()).prompts : []) await agent.getPrompt({ name });
await agent.close();
