import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type JSONRPCNotification,
  LOG_LEVEL_META_KEY,
  PROTOCOL_VERSION_META_KEY,
  SERVER_INFO_META_KEY,
  SUBSCRIPTION_ID_META_KEY,
  type Tool,
} from "@modelcontextprotocol/client";
import { isObject, type JsonObject } from "../../base/json.js";
import type { Failure } from "../attempt.js";
import type { ConnectionDeps } from "../deps.js";
import type { Attempt } from "../provider.js";
import { within } from "../within.js";
import { converse } from "./input-required.js";
import { unusable } from "./message.js";
import { clientCapabilities } from "./questions.js";
import type { Rpc, RpcOptions } from "./rpc.js";
import { failureOf, SdkClient, type SdkOptions } from "./sdk-client.js";
import { Subscriptions } from "./subscriptions.js";
import { listTools, type ToolList } from "./tool-list.js";

/** These describe the caller's own link to the proxy. */
const LINK_KEYS = [
  "progressToken",
  PROTOCOL_VERSION_META_KEY,
  CLIENT_INFO_META_KEY,
  CLIENT_CAPABILITIES_META_KEY,
  LOG_LEVEL_META_KEY,
];
const LISTS = ["tools", "prompts", "resources"];
/** A server that does not acknowledge a subscription still has tools to serve. */
const ACKNOWLEDGE_WAIT_MS = 1000;

/** The protocol on one link. It hides which revision the upstream speaks. */
export class Session {
  capabilities: JsonObject = {};
  instructions: string | undefined;
  private readonly client: SdkClient;
  private readonly subscriptions: Subscriptions;
  private modern = false;

  constructor(
    readonly rpc: Rpc,
    private readonly upstream: { name: string; sampling: boolean },
    private readonly deps: ConnectionDeps,
  ) {
    this.client = new SdkClient(rpc, clientCapabilities(upstream.sampling), (fields, message) =>
      deps.log.warn({ upstream: upstream.name, ...fields }, message),
    );
    this.subscriptions = new Subscriptions(this.client, rpc, deps.clock);
  }

  /** `modern` is revision 2026-07-28. The `legacy` ones begin with `initialize`. */
  async connect(era: "modern" | "legacy", timeoutMs: number): Promise<this | Failure> {
    try {
      await this.client.handshake(era, timeoutMs);
    } catch (error) {
      return failureOf(error);
    }
    const { capabilities, instructions } = this.client.greeting;
    this.capabilities = isObject(capabilities) ? capabilities : {};
    this.instructions = typeof instructions === "string" ? instructions : undefined;
    this.modern = era === "modern";
    return this;
  }

  listTools(timeoutMs: number): Promise<ToolList | Failure> {
    return listTools(this.client, Boolean(this.capabilities.tools), timeoutMs);
  }

  /** `inputSchema` is that of the tool that is called, which may want some arguments repeated in headers. */
  async request(method: string, params: JsonObject, options: RpcOptions, inputSchema?: JsonObject): Promise<Attempt> {
    const own = params._meta === undefined ? params : withoutMeta(params, LINK_KEYS);
    if (!this.modern) return this.send(method, own, options);
    const { uri } = params;
    if (method === "resources/subscribe" && typeof uri === "string")
      return this.subscriptions.open(uri, { resourceSubscriptions: [uri] }, options.timeoutMs);
    if (method === "resources/unsubscribe" && typeof uri === "string") return this.subscriptions.close(uri);

    const { sampling } = this.upstream;
    const _meta = {
      ...(isObject(own._meta) && own._meta),
      [CLIENT_CAPABILITIES_META_KEY]: clientCapabilities(sampling, options.peer),
      ...(options.peer && { [LOG_LEVEL_META_KEY]: "debug" }),
    };
    const round = (continuation: JsonObject, timeoutMs: number): Promise<Attempt> =>
      this.send(method, { ...own, ...continuation, _meta }, { ...options, timeoutMs }, inputSchema);
    const attempt = await converse(round, options, sampling, this.deps.clock);
    if (attempt.end !== "answered") return attempt;
    const { resultType = "complete", ...result } = attempt.result;
    if (resultType !== "complete") return unusable(`its resultType is ${JSON.stringify(resultType).slice(0, 40)}`);
    return { end: "answered", result: withoutMeta(result, [SERVER_INFO_META_KEY]) };
  }

  /** Asks to be told of changes and of log messages, and passes on what belongs to no call. */
  async watch(listener: (method: string, params: JsonObject) => void, timeoutMs: number): Promise<void> {
    this.rpc.onNotification = (method, params) => {
      if (method === "notifications/subscriptions/acknowledged" || method === "notifications/cancelled")
        this.client.transport?.onmessage?.({ jsonrpc: "2.0", method, params } as JSONRPCNotification);
      else listener(method, withoutMeta(params, [SUBSCRIPTION_ID_META_KEY]));
    };
    if (!this.modern) {
      // Clients share the upstream, so it is asked for everything and each client's level is applied later.
      if (this.capabilities.logging) void this.send("logging/setLevel", { level: "debug" }, { timeoutMs });
      return;
    }
    const changing = LISTS.filter((list) => isObject(this.capabilities[list]) && this.capabilities[list].listChanged);
    if (changing.length === 0) return;
    const filter = Object.fromEntries(changing.map((list) => [`${list}ListChanged`, true]));
    const opening = this.subscriptions.open("", filter, timeoutMs);
    if (await within(this.deps.clock, ACKNOWLEDGE_WAIT_MS, opening)) return;
    // A list may change unannounced until the acknowledgement comes.
    void opening.then(() => changing.forEach((list) => listener(`notifications/${list}/list_changed`, {})));
  }

  private send(method: string, params: JsonObject, rpc: RpcOptions, inputSchema?: JsonObject): Promise<Attempt> {
    const options: SdkOptions = { rpc };
    // Given a definition, `callTool` does not retry on a header mismatch. With no output schema it rejects no result.
    const tool = inputSchema && ({ name: params.name, inputSchema } as Tool);
    const sent: Promise<unknown> = tool
      ? this.client.callTool({ ...params, name: tool.name }, { ...options, toolDefinition: tool })
      : this.client.request({ method, params }, options);
    return sent.then((result) => ({ end: "answered", result: result as JsonObject }), failureOf);
  }
}

function withoutMeta({ _meta, ...rest }: JsonObject, keys: readonly string[]): JsonObject {
  const kept = Object.entries(isObject(_meta) ? _meta : {}).filter(([key]) => !keys.includes(key));
  return kept.length === 0 ? rest : { ...rest, _meta: Object.fromEntries(kept) };
}
