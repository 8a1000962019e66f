import { Client, SdkError, SdkErrorCode, type Transport } from "@modelcontextprotocol/client";
import type { JsonObject } from "../base/json.js";
import { VERSION } from "../base/version.js";
import { type Receipt, RECEIPT_KEY } from "../model/receipt.js";

/** `text` is undefined if no reply came in time. */
export type Answer = { text: string | undefined; isError: boolean; receipt: Receipt | undefined };

export type CallTool = (tool: string, args: JsonObject, timeoutMs?: number) => Promise<Answer>;

/** An ordinary MCP client, with the tools of all the servers that it is given. */
export class Agent {
  readonly #clients: Client[] = [];
  readonly #owners = new Map<string, Client>();

  async connect(transport: Transport): Promise<void> {
    const client = new Client({ name: "readback-demo", version: VERSION });
    this.#clients.push(client);
    await client.connect(transport);
    for (const { name } of (await client.listTools()).tools) this.#owners.set(name, client);
  }

  readonly call: CallTool = async (name, args, timeoutMs) => {
    const client = this.#owners.get(name);
    if (!client) throw new Error(`The help desk did not start: it offers no tool ${name}.`);
    try {
      const {
        content,
        isError = false,
        _meta,
      } = await client.callTool({ name, arguments: args }, { timeout: timeoutMs });
      const text = content.map((part) => (part.type === "text" ? part.text : "")).join("\n");
      return { text, isError, receipt: _meta?.[RECEIPT_KEY] as Receipt | undefined };
    } catch (error) {
      if (!(error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout)) throw error;
      return { text: undefined, isError: true, receipt: undefined };
    }
  };

  async close(): Promise<void> {
    await Promise.all(this.#clients.map((client) => client.close()));
  }
}
