import { isObject, type Json } from "../../base/json.js";
import type { ToolResult } from "../../base/mcp.js";
import { textsOf } from "../attempt.js";
import { jsonOrText } from "../result.js";

/** No envelope around nothing is longer, and longer text is not worth parsing on every call. */
const MAX_EMPTY_LENGTH = 1000;
const THINGS = "(?:results?|match(?:es)?|rows?|data|records?|documents?|items?|entries|hits)";
const WHERE = String.raw`(?: (?:for|in|on|from|matching|with|that) [^\n.]{1,120})?`;
const SAYS_NOTHING_FOUND = new RegExp(
  `^(?:${[
    String.raw`no (?:[\w-]+ ){1,4}(?:found|available|returned|matched)(?: (?:for|in|on|matching|with|that) [^\n]{1,120})?`,
    String.raw`(?:there (?:are|were) no|found (?:0|no)) [\w -]{1,40}${WHERE}`,
    String.raw`(?:no|\(?0) (?:matching )?${THINGS}(?: found| returned)?\)?${WHERE}`,
    String.raw`(?:query|search) [^\n.]{0,120}(?:returned|resulted in) (?:0|no) ${THINGS}`,
    String.raw`total(?: \w+)?: 0(?![.,]?\d)[^\n1-9]{0,60}`,
    String.raw`empty (?:set|list|result)|\(empty\)|nothing found`,
  ].join("|")})[.:]?$`,
  "i",
);
const HEADINGS = /^(?:#+ .*\n+)+/;
/** Fields that describe an answer and are no part of it. */
const ENVELOPE =
  /^(?:ok|success|object|kind|type|apiversion|errors?|warnings?|query|limit|offset|start(?:at)?|maxresults|islast|incompleteresults|has(?:more|next\w*)|(?:current|per|next|prev|previous|total)?pages?(?:size|info|token)?|pagination|(?:next)?cursor|next|previous|links|(?:response)?meta(?:data)?|requestid|took|@odata\..*)$/;
const COUNT = /^(?:size|total(?:size|results|items|hits)?|\w*count)$/;

/** Beside no rows, or in an object that calls itself a list, these are no data either. */
const OF_A_LIST = /^(?:url|command|fields|columns)$/;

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
    if (value.length > MAX_EMPTY_LENGTH) return false;
    const text = value.trim();
    if (text === "" || SAYS_NOTHING_FOUND.test(text.replace(HEADINGS, ""))) return true;
    const parsed = /^[[{n]/.test(text) ? jsonOrText(text) : text;
    return typeof parsed !== "string" && isHollow(parsed);
  }
  if (!isObject(value)) return false;
  const isList = value.object === "list" || (Array.isArray(value.rows) && value.rows.length === 0);
  let payloads = 0;
  for (const [key, field] of Object.entries(value)) {
    const name = key.toLowerCase().replaceAll("_", "");
    const isFine = name === "status" && typeof field === "string" && /^(?:ok|success)$/i.test(field);
    if (isFine || ENVELOPE.test(name) || (COUNT.test(name) && field === 0) || (isList && OF_A_LIST.test(name)))
      continue;
    if (!isHollow(field)) return false;
    payloads += 1;
  }
  return payloads > 0 || Object.keys(value).length === 0;
}
