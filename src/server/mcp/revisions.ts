import {
  CLIENT_CAPABILITIES_META_KEY,
  classifyInboundRequest,
  LOG_LEVEL_META_KEY,
  PROTOCOL_VERSION_META_KEY,
  ProtocolErrorCode,
  SERVER_INFO_META_KEY,
} from "@modelcontextprotocol/server";
import { extended } from "../../base/extended.js";
import { isObject, type Json, type JsonObject } from "../../base/json.js";
import type { ToolDefinition, ToolResult } from "../../base/mcp.js";
import { VERSION } from "../../base/version.js";
import { MODERN_REVISION } from "../../mcp/revision.js";
import { type Request, RpcFailure } from "./rpc.js";

// As in the SDK, "modern" is revision 2026-07-28, where each request says who the client is,
// and "legacy" is every revision that starts with `initialize`.

export { MODERN_REVISION };
export const SERVER_INFO = { name: "readback", version: VERSION };

const HEADER_MISMATCH = -32020;
const PROTOCOL_KEY_PREFIX = "io.modelcontextprotocol/";
const NAMED_BY = new Map([
  ["tools/call", "name"],
  ["prompts/get", "name"],
  ["resources/read", "uri"],
]);

/** What a client declares about itself: in each modern request, or once for a legacy session. */
export interface Profile {
  capabilities: JsonObject;
  /** The least severe log message that it wants; none if it wants no logs. */
  logLevel: string | undefined;
}

export type StandardHeaders = {
  version: string | undefined;
  method: string | undefined;
  name: string | undefined;
  param(suffix: string): string | undefined;
};

export function metaOf(holder: JsonObject): JsonObject {
  return isObject(holder._meta) ? holder._meta : {};
}

/** The client behind a modern request; undefined for a legacy one. It throws if the envelope or the headers are wrong. */
export function modernProfile({ id, method, params }: Request, headers?: StandardHeaders): Profile | undefined {
  const meta = metaOf(params);
  const requested = meta[PROTOCOL_VERSION_META_KEY];
  if (requested === undefined && (headers?.version ?? "") < MODERN_REVISION) return undefined;

  const route = classifyInboundRequest({
    httpMethod: "POST",
    body: { jsonrpc: "2.0", id, method, params },
    protocolVersionHeader: headers?.version,
    mcpMethodHeader: headers?.method,
  });
  if (route.kind === "legacy") return undefined;
  if (route.kind === "reject") {
    throw new RpcFailure(route.code, route.message, { data: route.data as Json, status: route.httpStatus });
  }
  if (requested !== MODERN_REVISION) throw unsupportedRevision(requested ?? null, [MODERN_REVISION]);
  if (headers) checkHeaders(headers, params[NAMED_BY.get(method) ?? ""]);
  return {
    capabilities: meta[CLIENT_CAPABILITIES_META_KEY] as JsonObject,
    logLevel: meta[LOG_LEVEL_META_KEY] as string | undefined,
  };
}

export function unsupportedRevision(requested: Json, supported: string[]): RpcFailure {
  const message = `Unsupported protocol version ${JSON.stringify(requested)}. Use one of: ${supported.join(", ")}.`;
  return new RpcFailure(ProtocolErrorCode.UnsupportedProtocolVersion, message, {
    data: { supported, requested },
    status: 400,
  });
}

// A gateway may have routed or authorized by these headers, so they must match the body.
function checkHeaders(headers: StandardHeaders, name: Json | undefined): void {
  if (headers.version === undefined) throw headerMismatch("The MCP-Protocol-Version header is missing.");
  if (headers.method === undefined) throw headerMismatch("The Mcp-Method header is missing.");
  if (typeof name !== "string") return;
  const named = decodeHeader(headers.name ?? "");
  if (named !== name) throw headerMismatch("The Mcp-Name header is missing or does not name what the body names.");
}

export function headerMismatch(message: string): RpcFailure {
  return new RpcFailure(HEADER_MISMATCH, message, { status: 400 });
}

/** Undefined if it is marked as base64 and is not. */
export function decodeHeader(text: string): string | undefined {
  const encoded = /^=\?base64\?(.*)\?=$/.exec(text)?.[1];
  if (encoded === undefined) return text;
  const bytes = Buffer.from(encoded, "base64");
  return bytes.toString("base64") === encoded ? bytes.toString() : undefined;
}

/** The `_meta` that is meant for the upstream: all but what describes this hop. */
export function forwardedMeta(params: JsonObject): JsonObject | undefined {
  const onward = Object.entries(metaOf(params)).filter(
    ([key]) => key !== "progressToken" && !key.startsWith(PROTOCOL_KEY_PREFIX),
  );
  return onward.length > 0 ? Object.fromEntries(onward) : undefined;
}

export function modernResult(method: string, result: JsonObject): JsonObject {
  const complete = result.resultType !== "input_required";
  // What a caller may see depends on who it is and on today's policy, so no cache may share or keep it.
  const cacheable =
    complete && (method.endsWith("/list") || method === "resources/read" || method === "server/discover");
  return extended(result, {
    _meta: extended(metaOf(result), { [SERVER_INFO_META_KEY]: SERVER_INFO }),
    ...(complete && { resultType: "complete" }),
    ...(cacheable && { ttlMs: 0, cacheScope: "private" }),
  });
}

/** Modern tools have no `execution`. A legacy client refuses a whole list over one `outputSchema` that is not an object's. */
export function toolFor(modern: boolean, tool: ToolDefinition): ToolDefinition {
  const unfit = modern ? "execution" : tool.outputSchema?.type === "object" ? undefined : "outputSchema";
  if (unfit === undefined || tool[unfit] === undefined) return tool;
  const fitted = { ...tool };
  delete fitted[unfit];
  return fitted;
}

/** Every revision needs `content`, and the legacy ones need `structuredContent` to be an object. */
export function toolResultFor(modern: boolean, result: ToolResult): ToolResult {
  const { content = [], structuredContent, ...rest } = result;
  // Some serialisers write null for an absent field, and a client that prefers structured content would miss the text.
  if (structuredContent === null && (!modern || result.content?.length)) return { ...rest, content };
  const wrap = !modern && structuredContent !== undefined && !isObject(structuredContent);
  if (!wrap && result.content) return result;
  return { ...result, content, ...(wrap && { structuredContent: { result: structuredContent } }) };
}
