import { once } from "node:events";
import { createServer } from "node:http";
import { cleanUp } from "./program.js";

export type ModelTurn = string | { tool: string; input: object };
export type ModelRequest = { stream?: boolean; tools?: { name: string }[]; messages: unknown[] };

/** Anthropic's Messages API on loopback. As an HTTP proxy, it refuses to connect anywhere. */
export async function scriptedModel(answer: (request: ModelRequest) => ModelTurn) {
  let count = 0;
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    if (!/^\/v1\/messages(\?|$)/.test(request.url!)) return void response.writeHead(404).end();
    const body = JSON.parse(text);
    const turn = answer(body);
    const isText = typeof turn === "string";
    const block = isText
      ? { type: "text", text: turn }
      : { type: "tool_use", id: `toolu_${count}`, name: turn.tool, input: turn.input };
    const stop_reason = isText ? "end_turn" : "tool_use";
    const usage = { input_tokens: 1, output_tokens: 1 };
    const message = { id: `msg_${count++}`, type: "message", role: "assistant", model: body.model, usage };
    if (!body.stream) {
      response.writeHead(200, { "content-type": "application/json" });
      return void response.end(JSON.stringify({ ...message, content: [block], stop_reason }));
    }
    const delta = isText
      ? { type: "text_delta", text: turn }
      : { type: "input_json_delta", partial_json: JSON.stringify(turn.input) };
    const events = [
      { type: "message_start", message: { ...message, content: [] } },
      {
        type: "content_block_start",
        index: 0,
        content_block: { ...block, ...(isText ? { text: "" } : { input: {} }) },
      },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage },
      { type: "message_stop" },
    ];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  });
  server.on("connect", (_, socket) => socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as { port: number }).port}`;
}
