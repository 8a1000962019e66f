import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

/** Connects an example's agent to the proxy, by default with the endpoint and token that a trial hands to it. */
export async function connect(url = process.env.READBACK_URL, token = process.env.READBACK_TOKEN) {
  if (!url || !token) throw new Error("READBACK_URL and READBACK_TOKEN are not set. Start this with `readback trial`.");
  const client = new Client({ name: "support-bot", version: "1.0.0" });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  return {
    tools: async () => (await client.listTools()).tools,
    /**
     * @param {string} name
     * @param {Record<string, unknown>} args
     * @returns {Promise<{ text: string, isError: boolean, receipt?: import("readback-mcp").Receipt }>}
     */
    async call(name, args) {
      try {
        const { content, isError = false, _meta } = await client.callTool({ name, arguments: args });
        const text = content.map((part) => (part.type === "text" ? part.text : "")).join("\n");
        return { text, isError, receipt: /** @type {import("readback-mcp").Receipt} */ (_meta?.["readback/receipt"]) };
      } catch (error) {
        return { text: String(error), isError: true };
      }
    },
    close: () => client.close(),
  };
}
