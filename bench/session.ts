import { Agent, type IncomingMessage, request } from "node:http";

const REVISION = "2025-11-25";

export const INITIALIZE = { protocolVersion: REVISION, capabilities: {}, clientInfo: { name: "bench", version: "1" } };

/** One MCP session over any number of connections. The SDK's client would cost more than the proxies that it measures. */
export class Session {
  private readonly agent = new Agent({ keepAlive: true });
  private readonly headers: Record<string, string>;
  private lastId = 0;

  private constructor(
    private readonly port: number,
    key: string,
  ) {
    this.headers = {
      authorization: `Bearer ${key}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
    };
  }

  static async open(port: number, key: string): Promise<Session> {
    const session = new Session(port, key);
    const { response, body } = await session.post({ id: 0, method: "initialize", params: INITIALIZE });
    if (response.statusCode !== 200) throw new Error(`initialize got ${response.statusCode}: ${body}`);
    const id = response.headers["mcp-session-id"];
    Object.assign(session.headers, { "mcp-protocol-version": REVISION }, id && { "mcp-session-id": id });
    await session.post({ method: "notifications/initialized" });
    return session;
  }

  /** Throws unless the reply has `wanted` in it, so that a quick refusal never counts as a call. */
  async call(name: string, args: object, wanted: string): Promise<void> {
    const { body } = await this.post({ id: ++this.lastId, method: "tools/call", params: { name, arguments: args } });
    if (!body.includes(wanted)) throw new Error(`expected ${wanted} in ${body}`);
  }

  close(): void {
    this.agent.destroy();
  }

  private post(message: object): Promise<{ response: IncomingMessage; body: string }> {
    const { agent, port, headers } = this;
    return new Promise((resolve, reject) => {
      request({ agent, host: "127.0.0.1", port, path: "/mcp", method: "POST", headers }, (response) => {
        let body = "";
        response.setEncoding("utf8").on("data", (chunk: string) => (body += chunk));
        response.on("end", () => resolve({ response, body }));
      })
        .on("error", reject)
        .end(JSON.stringify({ jsonrpc: "2.0", ...message }));
    });
  }
}
