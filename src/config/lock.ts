import { dirname, join } from "node:path";
import { z } from "zod";
import { isObject } from "../base/json.js";
import type { ToolDefinition } from "../base/mcp.js";
import { messageOf, ProblemsError } from "../base/problem.js";
import type { Rulebook, SourceFile } from "./rulebook.js";
import { fit } from "./schema-issues.js";

export type Pins = Rulebook["pins"];

// Definitions are compared whole, so they pass through untouched.
const definition = z.custom<ToolDefinition>(
  (value) => isObject(value) && typeof value.name === "string",
  "must be a tool's definition",
);

const lockSchema = z.strictObject({ version: z.literal(1), upstreams: z.record(z.string(), z.array(definition)) });

export function lockPath(configFile: string): string {
  return join(dirname(configFile), "readback.lock");
}

/** A program writes this file, and it can be long, so it is read as plain JSON. */
export function readLock({ path, text }: SourceFile): Pins {
  const lockError = (why: string): ProblemsError => {
    const hint = "restore it, or delete it and run `readback pin`";
    return new ProblemsError([{ severity: "error", message: `${path} cannot be read: ${why}`, hint }]);
  };
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw lockError(messageOf(error));
  }
  const result = fit(lockSchema, value);
  if ("violations" in result) throw lockError(result.violations.map(({ message }) => message).join("; "));
  return new Map(Object.entries(result.data.upstreams));
}

/** Sorted and indented, so that a review shows only what changed. */
export function lockText(pins: Pins): string {
  const order = (a: string, b: string): number => (a < b ? -1 : Number(a > b));
  const upstreams = [...pins]
    .sort(([a], [b]) => order(a, b))
    .map(([name, tools]) => [name, tools.toSorted((a, b) => order(a.name, b.name))] as const);
  return `${JSON.stringify({ version: 1, upstreams: Object.fromEntries(upstreams) }, null, 2)}\n`;
}
