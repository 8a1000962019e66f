import { isObject, type Json, type JsonObject } from "../base/json.js";
import type { ToolDefinition } from "../base/mcp.js";
import { NOTE_KEY } from "../model/receipt.js";
import { REDACTED, stepsOf } from "../redaction/fields.js";
import { hiddenArguments } from "./arguments.js";
import type { CatalogTool } from "./catalog.js";
import { possibleEntries } from "./entry.js";
import { allParts, mapOf, topLevelParts, withMovableParts, withoutProperties } from "./schema-parts.js";

const SCHEMA_METADATA = ["$schema", "$id", "$defs", "definitions", "title", "description"];
const KEYWORDS_A_NOTE_SATISFIES = [
  "type",
  "properties",
  "patternProperties",
  "additionalProperties",
  "unevaluatedProperties",
];
/** A string may have a value redacted from it, and two items may differ only in what was redacted. */
const BROKEN_BY_REDACTION = ["pattern", "format", "minLength", "maxLength", "uniqueItems"];

/** A tool as the agent sees it. */
export function advertise(tool: CatalogTool, redacted: readonly string[]): ToolDefinition {
  const { definition } = tool;
  const description = tool.entries.find((entry) => entry.expose?.description)?.expose?.description;
  return {
    ...definition,
    name: tool.exposedAs,
    ...(description !== undefined && { description }),
    inputSchema: withoutProperties(definition.inputSchema, hiddenArguments(tool).names),
    ...(isObject(definition.outputSchema) && { outputSchema: loosened(definition.outputSchema, tool, redacted) }),
  };
}

/** Clients throw on a result that the output schema does not allow, so it has to allow all that the proxy does to one. */
function loosened(original: JsonObject, tool: CatalogTool, redacted: readonly string[]): JsonObject {
  const schema = withMovableParts(original);
  if (redacted.length > 0) allowRedaction(schema, redacted);
  allowNote(schema);
  return possibleEntries(tool).every((entry) => entry.effect === "read") ? schema : allowNoteOnly(schema);
}

function allowRedaction(schema: JsonObject, fields: readonly string[]): void {
  const leaves = new Set(fields.map((field) => stepsOf(field).at(-1)));
  const orRedacted = (part: Json): Json => ({ anyOf: [part, { const: REDACTED }] });
  for (const part of allParts(schema)) {
    for (const keyword of BROKEN_BY_REDACTION) delete part[keyword];
    const [named, patterned] = [mapOf(part.properties), mapOf(part.patternProperties)];
    for (const [name, value] of Object.entries(named)) {
      if (stepsOf(name).some((step) => leaves.has(step))) named[name] = orRedacted(value);
    }
    for (const [pattern, value] of Object.entries(patterned)) patterned[pattern] = orRedacted(value);
    for (const keyword of ["additionalProperties", "unevaluatedProperties"]) {
      if (isObject(part[keyword])) part[keyword] = orRedacted(part[keyword]);
    }
    // What told the alternatives apart may be gone.
    if (part.oneOf !== undefined) part.allOf = [...[part.allOf ?? []].flat(), { anyOf: part.oneOf }];
    delete part.oneOf;
  }
}

function allowNote(schema: JsonObject): void {
  for (const part of topLevelParts(schema)) {
    const closed = part.additionalProperties !== undefined || part.unevaluatedProperties !== undefined;
    if (closed || (part === schema && part.type === "object")) {
      part.properties = { ...mapOf(part.properties), [NOTE_KEY]: { type: "string" } };
    }
    if (part.propertyNames !== undefined) part.propertyNames = { anyOf: [part.propertyNames, { const: NOTE_KEY }] };
    if (typeof part.maxProperties === "number") part.maxProperties += 1;
  }
}

/** A write that was verified after its reply was lost has a note and no result. */
function allowNoteOnly(schema: JsonObject): JsonObject {
  const stays = schema.type === "object" ? [...SCHEMA_METADATA, ...KEYWORDS_A_NOTE_SATISFIES] : SCHEMA_METADATA;
  const entries = Object.entries(schema);
  const demands = entries.filter(([keyword]) => !stays.includes(keyword));
  if (demands.length === 0) return schema;
  return {
    ...Object.fromEntries(entries.filter(([keyword]) => stays.includes(keyword))),
    anyOf: [Object.fromEntries(demands), { type: "object", required: [NOTE_KEY], maxProperties: 1 }],
  };
}
