import { isObject, type Json, type JsonObject } from "../base/json.js";
import type { ToolResult } from "../base/mcp.js";
import type { Lookup, ToolEntry } from "../config/rulebook.js";
import { pathOf } from "../expr/mentions.js";
import type { Expression, Names } from "../expr/types.js";
import { usageOf } from "../expr/usage.js";
import { dataInBlocks, dataInReply, resultText, resultValue } from "./result.js";

// A reply that is not plain JSON can be read as text or as data. The expressions that use it decide which.

/** The values to try as a lookup's `result`, in order. The first on which its expressions can be evaluated stands. */
export function lookupReadings(reply: ToolResult, { select }: Lookup, names: Names): Json[] {
  if (!select) {
    const data = dataInBlocks(reply);
    return [data === undefined ? resultValue(reply) : data];
  }
  const plain = resultValue(reply);
  if ((reply.structuredContent ?? null) !== null) return [plain];
  const data = typeof plain === "string" ? dataInReply(reply) : plain;
  if (data === undefined || Array.isArray(plain)) return [plain];

  const { structured, indexed, itemFields } = usageOf("result", [select], names);
  const readings = data === plain ? [plain] : structured ? [data, plain] : [plain, data];
  if (hasNoBlock(reply)) return [...readings, []];
  // Where each item is a block, a list of one looks like the item alone.
  if (!isObject(data)) return readings;
  const hasData = Object.keys(data).some((field) => !/^(?:errors?|message|detail|code|status|success|ok)$/.test(field));
  if (indexed && structured && hasData) return [[data]];
  const isItem = itemFields.length > 0 && itemFields.every((field) => Object.hasOwn(data, field));
  return isItem ? [...readings, [data]] : readings;
}

/** Whether the tool returned nothing, as for Python's None, and the `select` only picks a field of what it returns. */
export function selectsFromNothing(reply: ToolResult, { select, pages }: Lookup): boolean {
  const path = select && pathOf(select.tree);
  return hasNoBlock(reply) && !pages && path?.[0] === "result" && path.length > 1;
}

/** `result` and `result_text`, as a write's checks see them, and `more` expressions with them. */
export function replyVars(
  reply: ToolResult,
  { checks }: ToolEntry,
  names: Names,
  more: readonly Expression[] = [],
): JsonObject {
  const plain = resultValue(reply);
  const data = typeof plain === "string" ? (dataInReply(reply) ?? null) : null;
  const vars = { result: plain, result_text: resultText(reply) };
  if (data === null) return vars;
  const expressions = checks.flatMap(({ when, forEach, read, expect, adds, require }) =>
    [when, forEach, read, expect?.expressions, adds?.expressions, require].flatMap((part) => part ?? []),
  );
  return usageOf("result", [...expressions, ...more], names).structured ? { ...vars, result: data } : vars;
}

function hasNoBlock({ content, structuredContent }: ToolResult): boolean {
  return (structuredContent ?? null) === null && (content ?? []).length === 0;
}
