import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { parseExact, TooDeep } from "../../base/json-text.js";
import type { Bounds } from "../../config/settings.js";
import { type Id, idAtEdges, readMessage } from "../../mcp/json-rpc.js";
import type { Failure } from "../attempt.js";
import type { Attempt } from "../connection.js";
import { tooLarge } from "../http/response.js";

export type Message =
  | { kind: "reply"; id: Id | undefined; attempt: Attempt }
  | { kind: "request"; id: Id; method: string; params: JsonObject }
  | { kind: "notification"; method: string; params: JsonObject }
  | { kind: "noise" };

const NOISE: Message = { kind: "noise" };
/** The SDK's string ids, such as `listen:0`, end in a counter. Any other, such as `server-error`, names no request. */
const SDK_ID = /[:-]\d+$/;
const REPLY_START = /^\s*\{\s*(?:"(?:jsonrpc|id)"\s*:[^,]*,\s*)*"(?:result|error)"/;

/** Reads whatever an upstream sent. `wantsExact` says of a request whether its reply may hold the ids of records. */
export function decode(text: string, whole: boolean, bounds: Bounds, wantsExact: (id: Id) => boolean): Message {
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
  const message = readMessage(value);
  if (message.kind !== "response") return message;
  // A log line in JSON may have an id too.
  if (value.jsonrpc === undefined && message.result === undefined) return NOISE;
  return { kind: "reply", id: ownId(message.id), attempt: attemptOf(value) };
}

/** Some servers echo a numeric id as a string. */
function ownId(id: Json | undefined): Id | undefined {
  if (typeof id !== "string") return typeof id === "number" ? id : undefined;
  if (/^\d+$/.test(id)) return Number(id);
  return SDK_ID.test(id) ? id : undefined;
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

/** Finds whose reply it is, so that only that call fails. */
function unreadable(text: string, attempt: Failure): Message {
  return REPLY_START.test(text.slice(0, 256)) ? { kind: "reply", id: ownId(idAtEdges(text)), attempt } : NOISE;
}
