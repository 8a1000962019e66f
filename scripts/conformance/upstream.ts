// The stdio server that the MCP conformance suite expects to find. The suite ships none; each scenario says what it needs.
import { setTimeout as sleep } from "node:timers/promises";
import {
  type CallToolResult,
  type ContentBlock,
  type ElicitRequestFormParams,
  fromJsonSchema,
  McpServer,
  ResourceTemplate,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const SILENCE = "UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAAB9AAACABAAZGF0YQIAAAAAAA==";

const server = new McpServer(
  { name: "conformance-upstream", version: "1" },
  { capabilities: { logging: {}, completions: {}, resources: { subscribe: true } } },
);

const text = (words: string): ContentBlock => ({ type: "text", text: words });
const image: ContentBlock = { type: "image", data: PIXEL, mimeType: "image/png" };
const embedded = (uri: string): ContentBlock => ({
  type: "resource",
  resource: { uri, mimeType: "text/plain", text: "Embedded." },
});
const said = (words: string): CallToolResult => ({ content: [text(words)] });

function tool(name: string, run: (context: ServerContext) => CallToolResult | Promise<CallToolResult>): void {
  server.registerTool(name, { description: name }, run);
}

type Fields = ElicitRequestFormParams["requestedSchema"]["properties"];

async function elicit(context: ServerContext, message: string, properties: Fields): Promise<CallToolResult> {
  const params = { message, requestedSchema: { type: "object", properties } };
  return said(
    `The user answered ${JSON.stringify(await context.mcpReq.send({ method: "elicitation/create", params }))}`,
  );
}

tool("test_simple_text", () => said("Some text."));
tool("test_reconnection", () => said("Still here."));
tool("test_image_content", () => ({ content: [image] }));
tool("test_audio_content", () => ({ content: [{ type: "audio", data: SILENCE, mimeType: "audio/wav" }] }));
tool("test_embedded_resource", () => ({ content: [embedded("test://embedded-resource")] }));
tool("test_multiple_content_types", () => ({
  content: [text("Three kinds:"), image, embedded("test://mixed-content-resource")],
}));
tool("test_error_handling", () => ({ ...said("This tool always fails."), isError: true }));

tool("test_tool_with_logging", async ({ mcpReq }) => {
  for (const step of ["started", "processing", "completed"]) await mcpReq.log("info", step).then(() => sleep(50));
  return said("Logged.");
});

tool("test_tool_with_progress", async ({ mcpReq }) => {
  const progressToken = mcpReq._meta?.progressToken;
  for (const progress of progressToken === undefined ? [] : [0, 50, 100]) {
    await mcpReq.notify({ method: "notifications/progress", params: { progressToken, progress, total: 100 } });
    await sleep(50);
  }
  return said("Done.");
});

server.registerTool(
  "test_sampling",
  { description: "Asks the client's model", inputSchema: z.object({ prompt: z.string() }) },
  async ({ prompt }, { mcpReq }) => {
    const messages = [{ role: "user" as const, content: { type: "text" as const, text: prompt } }];
    return said(`The model answered ${JSON.stringify(await mcpReq.requestSampling({ messages, maxTokens: 100 }))}`);
  },
);

server.registerTool(
  "test_elicitation",
  { description: "Asks the user", inputSchema: z.object({ message: z.string() }) },
  ({ message }, context) => elicit(context, message, { username: { type: "string" }, email: { type: "string" } }),
);

tool("test_elicitation_sep1034_defaults", (context) =>
  elicit(context, "Defaults", {
    name: { type: "string", default: "John Doe" },
    age: { type: "integer", default: 30 },
    score: { type: "number", default: 95.5 },
    status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
    verified: { type: "boolean", default: true },
  }),
);

const options = ["option1", "option2", "option3"];
const titled = ["value1", "value2", "value3"].map((value) => ({ const: value, title: value.toUpperCase() }));
tool("test_elicitation_sep1330_enums", (context) =>
  elicit(context, "Enums", {
    untitledSingle: { type: "string", enum: options },
    titledSingle: { type: "string", oneOf: titled },
    legacyEnum: { type: "string", enum: ["opt1", "opt2", "opt3"], enumNames: ["One", "Two", "Three"] },
    untitledMulti: { type: "array", items: { type: "string", enum: options } },
    titledMulti: { type: "array", items: { anyOf: titled } },
  }),
);

const withDefinitions = fromJsonSchema({
  $schema: "https://json-schema.org/draft/2020-12/schema",
  type: "object",
  $defs: { address: { type: "object", properties: { street: { type: "string" }, city: { type: "string" } } } },
  properties: { name: { type: "string" }, address: { $ref: "#/$defs/address" } },
  additionalProperties: false,
});
server.registerTool("json_schema_2020_12_tool", { description: "Has $defs", inputSchema: withDefinitions }, () =>
  said("Fine."),
);

for (const [name, body] of Object.entries({
  "static-text": { mimeType: "text/plain", text: "Some text." },
  "static-binary": { mimeType: "image/png", blob: PIXEL },
  "watched-resource": { mimeType: "text/plain", text: "Watched." },
})) {
  server.registerResource(name, `test://${name}`, { description: name }, ({ href }) => ({
    contents: [{ uri: href, ...body }],
  }));
}
server.registerResource(
  "template",
  new ResourceTemplate("test://template/{id}/data", { list: undefined }),
  {},
  ({ href }, { id }) => ({
    contents: [{ uri: href, mimeType: "application/json", text: JSON.stringify({ id }) }],
  }),
);

const turns = (...blocks: ContentBlock[]) => ({
  messages: blocks.map((content) => ({ role: "user" as const, content })),
});
server.registerPrompt("test_simple_prompt", { description: "Text" }, () => turns(text("A prompt.")));
server.registerPrompt("test_prompt_with_image", { description: "An image" }, () => turns(image, text("Describe it.")));
server.registerPrompt(
  "test_prompt_with_arguments",
  { description: "Two arguments", argsSchema: z.object({ arg1: z.string(), arg2: z.string() }) },
  ({ arg1, arg2 }) => turns(text(`arg1='${arg1}', arg2='${arg2}'`)),
);
server.registerPrompt(
  "test_prompt_with_embedded_resource",
  { description: "A resource", argsSchema: z.object({ resourceUri: z.string() }) },
  ({ resourceUri }) => turns(embedded(resourceUri), text("Summarise it.")),
);

server.server.setRequestHandler("resources/subscribe", () => ({}));
server.server.setRequestHandler("resources/unsubscribe", () => ({}));
server.server.setRequestHandler("completion/complete", () => ({ completion: { values: ["paris", "park"] } }));

await server.connect(new StdioServerTransport());
