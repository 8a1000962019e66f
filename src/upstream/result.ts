import type { Json } from "../base/json.js";
import { parseExact } from "../base/json-text.js";
import type { ToolResult } from "../base/mcp.js";
import { textsOf } from "./attempt.js";

/** Text that nests deeper stays text: whatever walks a value does so by recursion. */
const MAX_DEPTH = 256;
const MAY_BE_JSON = /^\s*(?:[[{"]|-?\d|(?:true|false|null)\s*$)/;

/** What expressions call `result`: `structuredContent`, else the text parsed as JSON, else the text. */
export function resultValue(reply: ToolResult): Json {
  return reply.structuredContent ?? jsonOrText(textsOf(reply.content).join("\n"));
}

export function jsonOrText(text: string): Json {
  try {
    return MAY_BE_JSON.test(text) ? parseExact(text, MAX_DEPTH) : text;
  } catch {
    return text;
  }
}
