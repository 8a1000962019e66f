import { isObject, type Json } from "../../base/json.js";
import type { ToolResult } from "../../base/mcp.js";
import { textsOf } from "../attempt.js";
import { jsonOrText } from "../result.js";

/** No envelope around nothing is longer, and longer text is not worth parsing on every call. */
const LONGEST_EMPTY = 1000;
const SAYS_NOTHING_FOUND =
  /^(?:no (?:[\w-]+ ){1,3}(?:found|available|returned|matched)(?: (?:for|in|matching) [^\n]{1,120})?|no (?:results|matches|rows|data)|found 0 [\w ]{1,40}|\(?0 (?:rows|results|matches)\)?)[.:]?$/i;
/** Fields that describe an answer and are no part of it. */
const ENVELOPE =
  /^(?:ok|success|object|kind|type|apiversion|errors?|warnings?|query|limit|offset|start(?:at)?|maxresults|islast|incompleteresults|has(?:more|next\w*)|(?:current|per|next|prev|previous|total)?pages?(?:size|info|token)?|pagination|(?:next)?cursor|next|previous|links|(?:response)?meta(?:data)?|requestid|took)$/;
const COUNT = /^(?:total|count|size|total(?:count|size|results)|(?:row|result)count)$/;

/** Whether a success has nothing in it. */
export function isEmpty({ content, structuredContent }: ToolResult): boolean {
  const texts = textsOf(content);
  if (Array.isArray(content) && content.length > texts.length) return false;
  return isHollow(structuredContent ?? texts.join("\n"));
}

function isHollow(value: Json): boolean {
  if (value === null) return true;
  if (Array.isArray(value)) return value.length === 0;
  if (typeof value === "string") {
    if (value.length > LONGEST_EMPTY) return false;
    const text = value.trim();
    if (text === "" || SAYS_NOTHING_FOUND.test(text)) return true;
    const parsed = /^[[{n]/.test(text) ? jsonOrText(text) : text;
    return typeof parsed !== "string" && isHollow(parsed);
  }
  if (!isObject(value)) return false;
  let payloads = 0;
  for (const [key, field] of Object.entries(value)) {
    const name = key.toLowerCase().replaceAll("_", "");
    if (ENVELOPE.test(name) || (COUNT.test(name) && field === 0)) continue;
    if (!isHollow(field)) return false;
    payloads += 1;
  }
  return payloads > 0 || Object.keys(value).length === 0;
}
