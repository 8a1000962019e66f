import { isObject, type Json, type JsonObject } from "../base/json.js";

export type Id = string | number;
export type Request = { kind: "request"; id: Id; method: string; params: JsonObject };

export type JsonRpcMessage =
  | Request
  | { kind: "notification"; method: string; params: JsonObject }
  | { kind: "response"; id: Json | undefined; result: Json | undefined; error: Json | undefined };

const EDGE_LENGTH = 256;
const ID = String.raw`"id"\s*:\s*(-?\d{1,15}|"[\w .:-]{0,128}")\s*`;
const SCALAR_MEMBER = String.raw`"\w+"\s*:\s*"[^"\\]*"\s*`;
const ID_AT_START = new RegExp(String.raw`^\s*\{\s*(?:${SCALAR_MEMBER},\s*)*${ID},`);
const ID_AT_END = new RegExp(String.raw`,\s*${ID}(?:,\s*${SCALAR_MEMBER})*\}\s*$`);

/** Reads leniently, as upstreams need. What a client sends is validated first. */
export function readMessage({ id, method, params: given, result, error }: JsonObject): JsonRpcMessage {
  if (typeof method !== "string") return { kind: "response", id, result, error };
  const params = isObject(given) ? given : {};
  const asks = typeof id === "string" || typeof id === "number";
  return asks ? { kind: "request", id, method, params } : { kind: "notification", method, params };
}

/** The id of a message that is too large or too deep to parse. Every serialiser puts it at one end or the other. */
export function idAtEdges(text: string): Id | undefined {
  const id = (ID_AT_START.exec(text.slice(0, EDGE_LENGTH)) ?? ID_AT_END.exec(text.slice(-EDGE_LENGTH)))?.[1];
  if (id === undefined) return undefined;
  return id.startsWith('"') ? id.slice(1, -1) : Number(id);
}
