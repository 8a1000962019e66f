import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { redactResult, redactText, redactValue } from "../../redaction/redact.js";

// Resources and prompts hold the same blocks as a tool's result, so they are redacted as one.

function redactContents(contents: Json[], fields: readonly string[]): Json[] {
  return redactResult({ content: contents }, fields).content ?? [];
}

export function redactPrompt(result: JsonObject, fields: readonly string[]): JsonObject {
  if (fields.length === 0) return result;
  const { messages, description, _meta } = result;
  const turns = Array.isArray(messages) ? messages.filter(isObject) : [];
  const blocks = redactContents(
    turns.map(({ content = null }) => content),
    fields,
  );
  return {
    ...result,
    messages: turns.map((turn, index) => ({ ...turn, content: blocks[index] ?? null })),
    ...(typeof description === "string" && { description: redactText(description, fields, []) }),
    ...(_meta !== undefined && { _meta: redactValue(_meta, fields) }),
  };
}

/** A progress or log message, or a question. A form keeps its fields, since the user has to fill them in. */
export function redactNotice(params: JsonObject, fields: readonly string[]): JsonObject {
  if (fields.length === 0) return params;
  const { message, data, systemPrompt } = params;
  return {
    ...(params.messages === undefined ? params : redactPrompt(params, fields)),
    ...(typeof systemPrompt === "string" && { systemPrompt: redactText(systemPrompt, fields, []) }),
    ...(typeof message === "string" && { message: redactText(message, fields, []) }),
    ...(data !== undefined && {
      data: typeof data === "string" ? redactText(data, fields, []) : redactValue(data, fields),
    }),
  };
}
