import type { HttpHeaders } from "../../base/http.js";
import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { MODERN_VERSION } from "./protocol.js";

const HEADER_NAME = /^[!#$%&'*+\-.^_`|~\w]+$/;
const PLAIN_VALUE = /^[\x21-\x7e](?:[\t\x20-\x7e]*[\x21-\x7e])?$/;

/** Revision 2026-07-28 repeats parts of a request in headers, and a server refuses one where they disagree. */
export function modernHeaders(method: string, params: JsonObject, inputSchema: JsonObject | undefined): HttpHeaders {
  const name = method === "resources/read" ? params.uri : params.name;
  return {
    "mcp-protocol-version": MODERN_VERSION,
    "mcp-method": method,
    ...(typeof name === "string" && { "mcp-name": encode(name) }),
    ...Object.fromEntries(mirrored(inputSchema, params.arguments)),
  };
}

function mirrored(schema: Json | undefined, value: Json | undefined): [string, string][] {
  if (!isObject(schema) || value === undefined || value === null || Array.isArray(value)) return [];
  if (isObject(value)) {
    const properties = isObject(schema.properties) ? Object.entries(schema.properties) : [];
    return properties.flatMap(([key, child]) => (Object.hasOwn(value, key) ? mirrored(child, value[key]) : []));
  }
  const header = schema["x-mcp-header"];
  return typeof header === "string" && HEADER_NAME.test(header) ? [[`mcp-param-${header}`, encode(String(value))]] : [];
}

function encode(value: string): string {
  const plain = PLAIN_VALUE.test(value) && !value.startsWith("=?base64?");
  return plain ? value : `=?base64?${Buffer.from(value).toString("base64")}?=`;
}
