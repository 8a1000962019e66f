import type { HttpHeaders } from "../../base/http.js";
import { isObject, type JsonObject } from "../../base/json.js";

const VERSION_KEY = "io.modelcontextprotocol/protocolVersion";
const TRACEPARENT = /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/;
const PLAIN_VALUE = /^[\x21-\x7e](?:[\t\x20-\x7e]*[\x21-\x7e])?$/;

/** What stands before an HTTP upstream reads only headers, so the trace and, from revision 2026-07-28, the method and name go there too. */
export function requestHeaders(method: string, { _meta, uri, name }: JsonObject): HttpHeaders {
  if (!isObject(_meta)) return {};
  const { traceparent, [VERSION_KEY]: version } = _meta;
  const target = method === "resources/read" ? uri : name;
  return {
    ...(typeof traceparent === "string" && TRACEPARENT.test(traceparent) && { traceparent }),
    ...(typeof version === "string" && {
      "mcp-protocol-version": version,
      "mcp-method": method,
      ...(typeof target === "string" && { "mcp-name": encode(target) }),
    }),
  };
}

function encode(value: string): string {
  const plain = PLAIN_VALUE.test(value) && !value.startsWith("=?base64?");
  return plain ? value : `=?base64?${Buffer.from(value).toString("base64")}?=`;
}
