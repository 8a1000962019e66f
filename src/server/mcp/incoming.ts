import { isUtf8 } from "node:buffer";
import { INVALID_PARAMS, INVALID_REQUEST, PARSE_ERROR } from "@modelcontextprotocol/server";
import { isObject, type Json } from "../../base/json.js";
import { inspectJson } from "../../base/json-text.js";
import { cut } from "../../base/visible.js";
import type { Bounds } from "../../config/settings.js";
import { type Id, idAtEdges, readMessage } from "../../mcp/json-rpc.js";
import { type Message, limitExceeded, RpcFailure } from "./rpc.js";

const MAX_BATCH = 100;

/**
 * Parses what a client sent, once: all that is checked or forwarded later comes from this value, never from the text.
 * It never throws. Invalid input becomes a `refused` message.
 */
export function readIncoming(received: string | Buffer, { depth }: Bounds): Message | Message[] {
  if (typeof received !== "string" && !isUtf8(received))
    return malformed(null, PARSE_ERROR, "The message is not UTF-8.");
  const text = received.toString();
  const flaw = inspectJson(text, depth);
  if (flaw?.kind === "too_deep")
    return rejectUnparsed(text, limitExceeded("depth", `A message may nest ${depth} levels deep`, 400));
  let value: Json;
  try {
    value = JSON.parse(text) as Json;
  } catch {
    return malformed(null, PARSE_ERROR, "The message is not JSON.");
  }

  const read = (item: Json): Message => (flaw ? withInexactNumber(messageOf(item), flaw.first) : messageOf(item));
  if (!Array.isArray(value)) return read(value);
  if (value.length > 0 && value.length <= MAX_BATCH) return value.map(read);
  return malformed(null, INVALID_REQUEST, `A batch must have from 1 to ${MAX_BATCH} messages.`);
}

export function tooLarge(messageBytes: number): RpcFailure {
  return limitExceeded("message_bytes", `A message may have ${messageBytes} bytes`, 413);
}

/** Rejects a text without parsing it. A stdio client needs the request's id, so look for it at both ends. */
export function rejectUnparsed(text: string, failure: RpcFailure): Message {
  return { kind: "refused", id: idAtEdges(text) ?? null, failure };
}

function messageOf(value: Json): Message {
  if (!isObject(value)) return malformed(null, INVALID_REQUEST, "A JSON-RPC message must be an object.");
  const { jsonrpc, id, method, result, error } = value;
  const params = value.params ?? {};
  const usableId = typeof id === "string" || (typeof id === "number" && Number.isSafeInteger(id)) ? id : null;
  const invalid = (why: string): Message => malformed(usableId, INVALID_REQUEST, why);

  if (jsonrpc !== "2.0") return invalid('"jsonrpc" must be "2.0".');
  if (method === undefined && (result !== undefined || error !== undefined)) return readMessage(value);
  if (typeof method !== "string") return invalid('"method" must be a string.');
  if (!isObject(params)) return invalid('"params" must be an object.');
  if (params._meta !== undefined && !isObject(params._meta)) return invalid('"params._meta" must be an object.');
  if (id !== undefined && usableId === null) return invalid('"id" must be a string, or an integer below 2^53.');
  return readMessage(value);
}

/** Parsing has rounded a number, and the rounded one may name another record. */
function withInexactNumber(message: Message, digits: string): Message {
  const why = `The number ${cut(digits, 40)} is too large to pass on exactly. Send it as a string. Nothing was sent.`;
  if (message.kind === "response")
    return { ...message, result: undefined, error: { code: INVALID_PARAMS, message: why } };
  return message.kind === "request"
    ? { kind: "refused", id: message.id, failure: new RpcFailure(INVALID_PARAMS, why) }
    : message;
}

function malformed(id: Id | null, code: number, why: string): Message {
  return { kind: "refused", id, failure: new RpcFailure(code, why, { status: 400 }) };
}
