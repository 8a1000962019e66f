import { isObject, type JsonObject } from "../../base/json.js";
import type { Attempt, RequestOptions } from "../connection.js";
import { CAPABILITIES_KEY, CLIENT_KEY, LOG_LEVEL_KEY, VERSION_KEY } from "./protocol.js";
import type { Rpc } from "./rpc.js";

const LINK_KEYS = new Set(["progressToken", VERSION_KEY, CLIENT_KEY, CAPABILITIES_KEY, LOG_LEVEL_KEY]);

export type SessionOptions = Omit<RequestOptions, "purpose">;

/** What an upstream said of itself. */
export type Greeting = { capabilities: JsonObject; instructions: string | undefined };

/** A link after its handshake. It hides which revision the upstream speaks. */
export interface Session extends Greeting {
  readonly rpc: Rpc;
  /** `inputSchema` is that of the tool that is called, which may want some arguments repeated in headers. */
  request(method: string, params: JsonObject, options: SessionOptions, inputSchema?: JsonObject): Promise<Attempt>;
  /** Asks to be told of changes and of log messages, and passes on what belongs to no call. */
  watch(listener: (method: string, params: JsonObject) => void, timeoutMs: number): Promise<void>;
}

export function greetingOf({ capabilities, instructions }: JsonObject): Greeting {
  return {
    capabilities: isObject(capabilities) ? capabilities : {},
    instructions: typeof instructions === "string" ? instructions : undefined,
  };
}

/** A caller's `_meta` without what describes the caller's own link to the proxy. */
export function withOwnMeta(params: JsonObject, own?: JsonObject): JsonObject {
  if (params._meta === undefined && own === undefined) return params;
  const theirs = Object.entries(isObject(params._meta) ? params._meta : {}).filter(([key]) => !LINK_KEYS.has(key));
  return { ...params, _meta: { ...Object.fromEntries(theirs), ...own } };
}
