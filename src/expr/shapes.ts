import { isObject, type Json, type JsonObject } from "../base/json.js";
import { jsonOrText } from "../base/json-in-text.js";

// Few servers declare what they return, so a drafted adapter finds the parts of an answer by their shape.

export const WRAPPERS = ["data", "result", "item", "record"];

/** Where a record may keep its fields, apart from its id. */
export const FIELD_MAPS = ["fields", "properties", "attributes"];

const ENVELOPE = /^(success|ok|found|message|status|error|meta|metadata|warnings?)$/;
const ERROR_ENVELOPE = /^(error|error_?(code|type|message)|tool|message|success|ok|details?)$/i;
const SAYS_MISSING = /^.{0,80}(not found|does not exist).{0,80}$/i;
const MORE_FOLLOWS = ["has_more", "hasMore", "next_cursor", "nextCursor", "next"];
const MAX_WRAPPERS = 3;

const spelt = (name: string): string => name.toLowerCase().replaceAll(/[^a-z\d]/g, "");

/** Python's servers put whatever is not a map under `result`, and a tool may have made JSON text of it first. */
function unwrapped(answer: Json): Json {
  const value = isObject(answer) && Object.keys(answer).join() === "result" ? (answer.result ?? null) : answer;
  return typeof value === "string" && /^\s*([[{]|null$)/.test(value) ? jsonOrText(value) : value;
}

/** The record in an answer that may wrap it; null if the answer only says that there is none. */
export function recordIn(answer: Json, names: readonly string[] = []): Json {
  let value = unwrapped(answer);
  if (typeof value === "string" && SAYS_MISSING.test(value)) return null;
  for (let depth = 0; depth < MAX_WRAPPERS && isObject(value); depth++) {
    const key = wrapperOf(value, names.map(spelt));
    if (key === undefined) break;
    value = value[key] ?? null;
  }
  if (!isObject(value)) return value;
  const record = value;
  const inner = FIELD_MAPS.map((name) => record[name]).find(isObject);
  return inner ? { ...inner, ...record } : record;
}

function wrapperOf(value: JsonObject, names: string[]): string | undefined {
  const keys = Object.keys(value);
  if ("id" in value) return undefined;
  const holders = keys.filter((key) => value[key] === null || isObject(value[key]));
  const exact = [...names, ...WRAPPERS].flatMap((name) => holders.filter((key) => spelt(key) === name));
  if (exact.length > 0) return exact[0];
  const [only, other] = keys.filter((key) => !ENVELOPE.test(key));
  if (only === undefined || other !== undefined || !holders.includes(only)) return undefined;
  // In {status, address: {…}} the status is a field of the record.
  return !("status" in value) || names.some((name) => spelt(only).includes(name)) ? only : undefined;
}

/** The one list in an answer that may wrap it. Null if there is none, or if more of it follows. */
export function itemsIn(answer: Json): Json {
  const whole = unwrapped(answer);
  for (const value of [whole, recordIn(whole)]) {
    if (Array.isArray(value)) return value;
    if (!isObject(value) || MORE_FOLLOWS.some((key) => value[key])) return null;
    const lists = Object.values(value).filter((each) => Array.isArray(each));
    if (lists.length > 0) return lists.length === 1 ? (lists[0] ?? null) : null;
  }
  return null;
}

/** The text of an answer that holds nothing but an error, or "". A record may have an `error` field of its own. */
export function errorIn(answer: Json): string {
  const value = unwrapped(answer);
  if (typeof value === "string") return /^error: [^\n]{1,300}$/i.test(value) ? value : "";
  if (!isObject(value)) return "";
  const isEnvelope = ([key, inner]: [string, Json]): boolean =>
    key === "status" ? inner === "error" : ERROR_ENVELOPE.test(key) || inner === null;
  if (!Object.entries(value).every(isEnvelope)) return "";
  const hasFailed = value.success === false || value.ok === false || value.status === "error";
  const error = value.error || (hasFailed ? (value.message ?? "error") : "");
  return typeof error === "string" ? error : JSON.stringify(error);
}
