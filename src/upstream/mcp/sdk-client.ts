import {
  Client,
  type ClientCapabilities,
  type JSONRPCMessage,
  type Request,
  type RequestOptions,
  type StandardSchemaV1,
  type Transport,
  type TransportSendOptions,
} from "@modelcontextprotocol/client";
import { InFlight } from "../../base/in-flight.js";
import type { JsonObject } from "../../base/json.js";
import type { Log } from "../../base/log.js";
import { messageOf } from "../../base/problem.js";
import { VERSION } from "../../base/version.js";
import { MODERN_REVISION } from "../../mcp/revision.js";
import { type Failure, wordsOf } from "../attempt.js";
import { unusable } from "./message.js";
import type { Rpc, RpcOptions } from "./rpc.js";

/** `rpc` reaches the link untouched. `adapt` sees a result before the SDK does. */
export type SdkOptions = RequestOptions & { rpc?: RpcOptions; adapt?: (result: JsonObject) => JsonObject };

/** The link times requests itself, as its clock stops while a person is being asked. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/**
 * The SDK's result schemas strip unknown fields, and reject unknown content after the tool has run.
 * So each result passes through the SDK in a wrapper, which this takes off.
 */
const UNWRAP: StandardSchemaV1<unknown, JsonObject> = {
  "~standard": { version: 1, vendor: "readback", validate: (wrapper) => wrapper as { value: JsonObject } },
};

/** Carries a failure through the SDK, whose own errors do not say whether a request left. */
class RequestFailed extends Error {
  constructor(readonly failure: Failure) {
    super(wordsOf(failure));
  }
}

/** Any other error may have come after the request left. */
export function failureOf(error: unknown): Failure {
  if (error instanceof RequestFailed) return error.failure;
  return error instanceof Error && error.cause instanceof RequestFailed
    ? error.cause.failure
    : unusable(messageOf(error));
}

/** The official SDK's client, on a link of ours. */
export class SdkClient extends Client {
  /** The upstream's reply to the handshake, with the fields that the SDK does not know. */
  greeting: JsonObject = {};
  private readonly requests = new InFlight<number, RpcOptions>();
  private lastKey = 0;

  constructor(
    private readonly rpc: Rpc,
    capabilities: ClientCapabilities,
    warn: Log["warn"],
  ) {
    super(
      { name: "readback", version: VERSION },
      {
        capabilities,
        inputRequired: { autoFulfill: false },
        listMaxPages: 1000,
        // Without it the SDK takes a server that declares no tools at its word. See assertCapabilityForMethod.
        enforceStrictCapabilities: true,
        logger: { warn: (message) => warn({ warning: String(message) }, "the MCP SDK gave a warning") },
      },
    );
  }

  /** The link stays open if this fails, so that the other era can be tried on it. */
  handshake(era: "modern" | "legacy", timeoutMs: number): Promise<void> {
    this.setVersionNegotiation({ mode: era === "modern" ? { pin: MODERN_REVISION } : "legacy" });
    let version = "";
    const transport: Transport = {
      start: () => Promise.resolve(),
      close: () => Promise.resolve(transport.onclose?.()),
      setProtocolVersion: (agreed) => void (version = agreed),
      send: async (message, options) => {
        if (!("method" in message)) return;
        if ("id" in message) return transport.onmessage?.(await this.exchange(message, timeoutMs, options));
        // The link cancels requests itself, since it knows which of them left.
        if (message.method === "notifications/initialized") await this.rpc.initialized(version);
      },
    };
    return this.connect(transport, { timeout: NO_TIMEOUT_MS });
  }

  /** The SDK's `connect`, `listTools` and `callTool` all send through this. */
  override async request(request: Request, options: object = {}): Promise<never> {
    const { rpc, adapt, headers } = options as SdkOptions;
    const key = ++this.lastKey;
    if (rpc) this.requests.set(key, rpc);
    this.acceptResultType(request.method, "wrapped");
    try {
      const result = await super.request(request, UNWRAP, { relatedRequestId: key, headers, timeout: NO_TIMEOUT_MS });
      return (adapt ? adapt(result) : result) as never;
    } finally {
      if (rpc) this.requests.delete(key);
    }
  }

  /** Servers offer what they do not declare, so it is for them to refuse a request. */
  protected override assertCapabilityForMethod(): void {}

  private async exchange(
    { id, method, params = {} }: Request & { id: string | number },
    timeoutMs: number,
    { relatedRequestId, requestSignal, headers }: TransportSendOptions = {},
  ): Promise<JSONRPCMessage> {
    const listens = method === "subscriptions/listen";
    const options = this.requests.get(Number(relatedRequestId)) ?? {
      timeoutMs: listens ? Infinity : timeoutMs,
      signal: requestSignal,
    };
    const attempt = await this.rpc.request(id, method, params as JsonObject, options, headers);
    if (attempt.end !== "answered") throw new RequestFailed(attempt);
    const value = attempt.result;
    if (method === "initialize" || method === "server/discover") this.greeting = value;
    const result =
      method === "server/discover"
        ? { resultType: "complete", supportedVersions: value.supportedVersions, capabilities: {} }
        : { resultType: "wrapped", value };
    return { jsonrpc: "2.0", id, result };
  }
}
