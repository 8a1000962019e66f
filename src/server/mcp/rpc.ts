import { INTERNAL_ERROR, INVALID_PARAMS, type StandardSchemaV1Sync } from "@modelcontextprotocol/server";
import type { Json, JsonObject } from "../../base/json.js";
import type { Id, JsonRpcMessage } from "../../mcp/json-rpc.js";

export type { Id, Request } from "../../mcp/json-rpc.js";

export type Message = JsonRpcMessage | { kind: "refused"; id: Id | null; failure: RpcFailure };

/** A JSON-RPC response or a list of them, and the status that it has over HTTP. */
export type Reply = { status: number; body: Json };

/** JSON-RPC leaves this code to the server. It is for bounds, sessions and credentials. */
export const REFUSED = -32000;

export class RpcFailure extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly details: { data?: Json | undefined; status?: number } = {},
  ) {
    super(message);
  }
}

/** A refusal that names the setting under `bounds` in readback.yaml. */
export function limitExceeded(bound: string, what: string, status: number): RpcFailure {
  return new RpcFailure(REFUSED, `${what} (bounds.${bound}). Nothing was sent.`, { data: { bound }, status });
}

export const INTERNAL_FAILURE = new RpcFailure(
  INTERNAL_ERROR,
  "Internal proxy error; see the proxy's log. Repeat the same call to learn how it ended.",
);

export const CLIENT_GONE = new RpcFailure(REFUSED, "The client disconnected before it answered.");

export function resultReply(id: Id, result: JsonObject): Reply {
  return { status: 200, body: { jsonrpc: "2.0", id, result } };
}

export function errorReply(id: Id | null, { code, message, details: { data, status = 200 } }: RpcFailure): Reply {
  return { status, body: { jsonrpc: "2.0", id, error: { code, message, ...(data !== undefined && { data }) } } };
}

export function notification(method: string, params: JsonObject): JsonObject {
  return { jsonrpc: "2.0", method, params };
}

/** Checks `params` against one of the SDK's schemas. It returns them as they came, as the schemas strip what they do not know. */
export function checked<T>(schema: StandardSchemaV1Sync<unknown, T>, params: JsonObject): T {
  const [issue] = schema["~standard"].validate(params).issues ?? [];
  if (!issue) return params as T;
  const path = ["params", ...(issue.path ?? []).map((part) => String(typeof part === "object" ? part.key : part))];
  throw new RpcFailure(INVALID_PARAMS, `${path.join(".")}: ${issue.message}`);
}
