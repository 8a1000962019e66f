import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OlderClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OlderStdio } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as OlderHttp } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { type Receipt, RECEIPT_KEY } from "../../src/model/receipt.js";
import { cleanUp, KEYS, PROGRAM } from "./program.js";

/** The official SDK: 1.x, which speaks 2025-11-25; 2.x speaking 2026-07-28; and 2.x as it comes, speaking 2025-11-25. */
export type Sdk = "v1" | "v2" | "v2-legacy";
export const SDKS = ["v1", "v2"] as const;

export type Target = { url: string; key?: string } | { command: string; args: string[]; env?: Record<string, string> };

type Loose = Record<string, unknown>;
type Answer = (params: Loose) => Loose | Promise<Loose>;
export type Result = Loose & { content: Loose[]; structuredContent?: Loose; isError?: boolean; _meta?: Loose };
export type CallOptions = { signal?: AbortSignal; meta?: Loose; onprogress?: (progress: Loose) => void };

export interface ClientOptions {
  sdk?: Sdk;
  /** Each answer that is given also declares its capability. */
  elicit?: Answer;
  sample?: Answer;
  roots?: Answer;
}

export const receiptOf = (result: { _meta?: Loose }) => result._meta?.[RECEIPT_KEY] as Receipt;
export const textOf = (result: Result) => result.content.map((part) => (part.text as string) ?? "").join("\n");

/** A client of a running `readback serve`. */
export const overHttp = (proxy: { url: string }, key: string = KEYS.agent, options: ClientOptions = {}) =>
  connectTo({ url: `${proxy.url}/mcp`, key }, options);

/** A client that starts `readback stdio` on the readback.yaml in `dir`. */
export const overStdio = (dir: string, flags: string[] = [], options: ClientOptions = {}) =>
  connectTo(
    { command: process.execPath, args: [PROGRAM, "stdio", "--config", join(dir, "readback.yaml"), ...flags] },
    options,
  );

/** A client of any MCP server. It is closed when the test file ends. */
export async function connectTo(target: Target, options: ClientOptions = {}) {
  const { sdk = "v2", elicit, sample, roots } = options;
  const answers = Object.entries({
    "elicitation/create": elicit,
    "sampling/createMessage": sample,
    "roots/list": roots,
  });
  const capabilities = {
    ...(elicit && { elicitation: {} }),
    ...(sample && { sampling: {} }),
    ...(roots && { roots: {} }),
  };
  const info = { name: "test", version: "1" };
  const mode = sdk === "v2" ? { pin: "2026-07-28" } : "legacy";

  // The two SDKs name their methods alike, so the older is used through the type of the newer.
  const client =
    sdk === "v1"
      ? (new OlderClient(info, { capabilities }) as unknown as Client)
      : new Client(info, { capabilities, versionNegotiation: { mode } });
  const notifications: { method: string; params?: Loose }[] = [];
  client.fallbackNotificationHandler = async (notification) => void notifications.push(notification);
  if (sdk === "v1") {
    const byMethod = new Map(answers);
    client.fallbackRequestHandler = async ({ method, params }) => byMethod.get(method)!(params ?? {});
  } else {
    for (const [method, answer] of answers) {
      if (answer) client.setRequestHandler(method as "roots/list", async ({ params }) => answer(params ?? {}) as never);
    }
  }

  let stderr = "";
  const transport = transportTo(target, sdk);
  if ("stderr" in transport) transport.stderr?.on("data", (data) => (stderr += data));
  cleanUp(() => client.close());
  await client.connect(transport as never).catch((error) => {
    throw Object.assign(error, { message: `${error.message}\n${stderr}`.trim() });
  });

  function call(name: string, args: Loose = {}, { meta, ...rest }: CallOptions = {}) {
    const params = { name, arguments: args, ...(meta && { _meta: meta }) };
    const older = client as unknown as OlderClient;
    return (sdk === "v1" ? older.callTool(params, undefined, rest) : client.callTool(params, rest)) as Promise<Result>;
  }

  return {
    client,
    call,
    tools: async () => (await client.listTools()).tools,
    /** Every notification so far but progress, which goes to a call's `onprogress`. */
    notifications,
    /** What a stdio server has written to its standard error. */
    stderr: () => stderr,
    close: () => client.close(),
  };
}

export type TestClient = Awaited<ReturnType<typeof connectTo>>;

function transportTo(target: Target, sdk: Sdk) {
  if ("command" in target) return new (sdk === "v1" ? OlderStdio : StdioClientTransport)({ ...target, stderr: "pipe" });
  const headers: Record<string, string> = target.key ? { authorization: `Bearer ${target.key}` } : {};
  return new (sdk === "v1" ? OlderHttp : StreamableHTTPClientTransport)(new URL(target.url), {
    requestInit: { headers },
  });
}
