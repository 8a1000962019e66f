import { canonical, isObject, type Json, type JsonObject, sha256 } from "../base/json.js";
import type { ToolDefinition } from "../base/mcp.js";
import type { Finding } from "../model/receipt.js";

/** How a tool differs from its pin. The digest names its new definition. */
export type Drift = { tool: string; digest: string; findings: Finding[] };

/** All that a model or a validator reads of a tool. */
const PINNED_KEYS = ["title", "description", "inputSchema", "outputSchema", "annotations"];

export function driftOf(tool: string, pin: ToolDefinition | undefined, live: ToolDefinition): Drift | undefined {
  const now = pinnedPart(live);
  const findings: Finding[] = pin
    ? changes(pinnedPart(pin), now, [])
    : [{ kind: "extra_effect", path: "", actual: now, message: "This tool is not in readback.lock." }];
  return findings.length === 0 ? undefined : { tool, digest: sha256(canonical(now)), findings };
}

export function pinnedPart(definition: ToolDefinition): JsonObject {
  return Object.fromEntries(Object.entries(definition).filter(([key]) => PINNED_KEYS.includes(key)));
}

function changes(expected: Json | undefined, actual: Json | undefined, path: string[]): Finding[] {
  if (isObject(expected) && isObject(actual)) {
    const [before, after] = [new Map(Object.entries(expected)), new Map(Object.entries(actual))];
    const keys = new Set([...before.keys(), ...after.keys()]);
    return [...keys].flatMap((key) => changes(before.get(key), after.get(key), [...path, key]));
  }
  if (expected !== undefined && actual !== undefined && canonical(expected) === canonical(actual)) return [];
  return [
    {
      kind: "wrong_value",
      path: path.join("."),
      ...(expected !== undefined && { expected }),
      ...(actual !== undefined && { actual }),
    },
  ];
}
