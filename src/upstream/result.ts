import { isObject, type Json } from "../base/json.js";
import { jsonInProse, jsonOrText, reportsFailure } from "../base/json-in-text.js";
import type { ToolResult } from "../base/mcp.js";
import { textsOf } from "./attempt.js";

export { jsonOrText };

/** A reply as one value: `structuredContent`, else its text parsed as JSON, else that text. */
export function resultValue(reply: ToolResult): Json {
  return reply.structuredContent ?? jsonOrText(textsOf(reply.content).join("\n"));
}

/** What expressions call `result_text`. */
export function resultText({ content, body }: ToolResult): string {
  // The answer of an `http` upstream.
  if (content === undefined && typeof body === "string") return body;
  const texts = textsOf(content);
  return (texts.length > 0 ? texts : blockTexts(content)).join("\n");
}

/**
 * The data in a reply whose text is not JSON as a whole: a JSON block beside prose, an embedded resource, a list
 * sent as one block for each item, or null for no block at all. Undefined if there is no such reading.
 */
export function dataInBlocks(reply: ToolResult): Json | undefined {
  const { content, structuredContent } = reply;
  if ((structuredContent ?? null) !== null) return undefined;
  if (!Array.isArray(content) || content.length === 0) return null;
  const texts = blockTexts(content);
  const hasText = textsOf(content).length > 0;
  if (hasText && (content.length === 1 || typeof resultValue(reply) !== "string")) return undefined;
  const blocks = texts.map((text) => ({ text, value: jsonOrText(text) }));
  if (!hasText && blocks.length === 1) return blocks[0]?.value;

  const data = blocks.map(({ value }) => value).filter((value) => typeof value === "object" && value !== null);
  const prose = blocks.filter(({ text, value }) => text === value).map(({ text }) => text);
  // A block that was cut short would leave a hole in the list.
  if (prose.some((text) => /^\s*(?:\{|\[\s*[{["])/.test(text))) return undefined;
  if (typeof blocks[0]?.value === "string" && reportsFailure(blocks[0].value)) return undefined;
  if (data.length === 1) return data[0];
  return data.length > 1 && data.every(isObject) ? data : undefined;
}

/** The data in a reply's blocks, or inside its prose. For expressions that are known to want more than text. */
export function dataInReply(reply: ToolResult): Json | undefined {
  const data = dataInBlocks(reply);
  if (data !== undefined || (reply.structuredContent ?? null) !== null) return data;
  const value = resultValue(reply);
  return typeof value === "string" ? jsonInProse(value) : undefined;
}

function blockTexts(content: Json[] | undefined): string[] {
  return (Array.isArray(content) ? content : []).flatMap((block) => {
    if (!isObject(block) || block.type !== "resource" || !isObject(block.resource)) return textsOf([block]);
    const { text, blob, mimeType } = block.resource;
    if (typeof text === "string") return [text];
    const isJson = typeof blob === "string" && typeof mimeType === "string" && /[/+]json\b/.test(mimeType);
    return isJson ? [Buffer.from(blob, "base64").toString()] : [];
  });
}
