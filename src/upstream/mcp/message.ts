import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { parseExact, TooDeep } from "../../base/json-text.js";
import type { Bounds } from "../../config/settings.js";
import type { Failure } from "../attempt.js";
import type { Attempt } from "../connection.js";
import { tooLarge } from "../http/response.js";

export type Message =
  | { kind: "reply"; id: number | undefined; attempt: Attempt }
  | { kind: "request"; id: string | number; method: string; params: JsonObject }
  | { kind: "notification"; method: string; params: JsonObject }
  | { kind: "noise" };

const NOISE: Message = { kind: "noise" };
const EDGE_LENGTH = 256;
const ID_FIRST = /^\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"id"\s*:\s*(\d+)\s*,/;
const ID_LAST = /,\s*"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$/;

/** Reads whatever an upstream sent. `wantsExact` says of a request whether its reply may hold the ids of records. */
export function decode(text: string, whole: boolean, bounds: Bounds, wantsExact: (id: number) => boolean): Message {
  if (!whole) return unreadable(text, tooLarge(bounds.messageBytes));
  try {
    const message = interpret(parseExact(text, bounds.depth));
    // In a schema, `"maximum": 9223372036854775807` has to stay a number.
    const plain = message.kind === "reply" && message.id !== undefined && !wantsExact(message.id);
    return plain ? interpret(JSON.parse(text) as Json) : message;
  } catch (error) {
    return unreadable(text, unusable(error instanceof TooDeep ? error.message : "it is not valid JSON"));
  }
}

export function unusable(why: string): Failure {
  return { end: "lost", detail: `the reply could not be used: ${why}`, unusable: true };
}

function interpret(value: Json): Message {
  if (!isObject(value)) return NOISE;
  const { id, method } = value;
  if (typeof method === "string") {
    const params = isObject(value.params) ? value.params : {};
    const asks = typeof id === "string" || typeof id === "number";
    return asks ? { kind: "request", id, method, params } : { kind: "notification", method, params };
  }
  // A log line in JSON may have an id too.
  if (value.jsonrpc === undefined && value.result === undefined) return NOISE;
  const ours = typeof id === "number" || (typeof id === "string" && /^\d+$/.test(id));
  return { kind: "reply", id: ours ? Number(id) : undefined, attempt: attemptOf(value) };
}

function attemptOf({ result, error }: JsonObject): Attempt {
  if (error === undefined || error === null) {
    return isObject(result) ? { end: "answered", result } : unusable("it has neither a result nor an error");
  }
  if (result !== undefined && result !== null) return unusable("it has both a result and an error");
  if (!isObject(error) || typeof error.code !== "number") return unusable("its error has no code");
  const { code, message, data } = error;
  return {
    end: "rpc_error",
    error: { code, message: typeof message === "string" ? message : "", ...(data !== undefined && { data }) },
  };
}

/** Finds whose reply it is from its two ends, where every serialiser puts the id, so that only that call fails. */
function unreadable(text: string, attempt: Failure): Message {
  const [head, tail] = [text.slice(0, EDGE_LENGTH), text.slice(-EDGE_LENGTH)];
  if (!/^\s*\{\s*(?:"(?:jsonrpc|id)"\s*:[^,]*,\s*)*"(?:result|error)"/.test(head)) return NOISE;
  const [, id] = ID_FIRST.exec(head) ?? ID_LAST.exec(tail) ?? [];
  return { kind: "reply", id: id === undefined ? undefined : Number(id), attempt };
}
