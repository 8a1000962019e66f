import { isUtf8 } from "node:buffer";
import { isObject, type Json, type JsonObject } from "../base/json.js";
import type { ToolResult } from "../base/mcp.js";
import { stepsOf } from "./fields.js";
import { Redactor } from "./redactor.js";

/** Keys of a content block that belong to the protocol. A policy that redacts `type` or `name` does not mean these. */
const ENVELOPE = ["type", "mimeType", "uri", "name", "data", "size", "annotations", "icons"];
const PROSE = ["text", "title", "description"];

/** `path` is where the value stands in its record, if it is not the whole. */
export function redactValue(value: Json, fields: readonly string[], path = ""): Json {
  const redactor = new Redactor(fields);
  return redactor.untilClear(value, (whole) => redactor.value(whole, stepsOf(path)));
}

/** Redacts `field: value` pairs, and the values that those fields have in `sources`. */
export function redactText(text: string, fields: readonly string[], sources: readonly Json[]): string {
  if (fields.length === 0) return text;
  const redactor = new Redactor(fields);
  for (const source of sources) redactor.value(source);
  return redactor.text(text);
}

export function redactResult(result: ToolResult, fields: readonly string[]): ToolResult {
  return redactResultWith(result, new Redactor(fields));
}

export function redactResultWith(result: ToolResult, redactor: Redactor): ToolResult {
  if (redactor.isEmpty) return result;
  return redactor.untilClear(result, (whole) =>
    mapValues(whole, (value, key) =>
      key === "content" && Array.isArray(value)
        ? value.map((block) => redactBlock(block, redactor))
        : redactor.value(value),
    ),
  );
}

function redactBlock(block: Json, redactor: Redactor): Json {
  if (!isObject(block)) return redactor.value(block);
  return mapValues(block, (value, key) => {
    if (key === "resource") return redactBlock(value, redactor);
    if (typeof value === "string" && PROSE.includes(key)) return redactor.text(value);
    if (typeof value === "string" && key === "blob") return redactBlob(value, redactor);
    return ENVELOPE.includes(key) ? value : redactor.value(value, stepsOf(key));
  });
}

/** Servers send text files as blobs too, often with no telling media type. */
function redactBlob(base64: string, redactor: Redactor): string {
  const bytes = Buffer.from(base64, "base64");
  if (!isUtf8(bytes)) return base64;
  const text = bytes.toString();
  const cleared = redactor.text(text);
  return cleared === text ? base64 : Buffer.from(cleared).toString("base64");
}

function mapValues(object: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}
