import type { Json } from "../base/json.js";
import type { ToolDefinition } from "../base/mcp.js";
import { visible, visibleJson } from "../base/visible.js";
import type { Pins } from "../config/lock.js";
import { driftOf } from "../policy/drift.js";

export type PinChange =
  | { tool: string; change: "added" | "removed" }
  | { tool: string; change: "changed"; fields: { path: string; pinned?: Json; live?: Json }[] };

/** How the live tools differ from their pins, by the same measure that makes the proxy withhold one. */
export function pinChanges(pinned: Pins, live: Pins): PinChange[] {
  const [before, after] = [byId(pinned), byId(live)];
  return [...new Set([...before.keys(), ...after.keys()])].sort().flatMap((tool): PinChange[] => {
    const [was, now] = [before.get(tool), after.get(tool)];
    if (!was || !now) return [{ tool, change: now ? "added" : "removed" }];
    const fields = driftOf(tool, was, now)?.findings.map((each) => ({
      path: each.path,
      pinned: each.expected,
      live: each.actual,
    }));
    return fields ? [{ tool, change: "changed", fields }] : [];
  });
}

function byId(pins: Pins): Map<string, ToolDefinition> {
  return new Map([...pins].flatMap(([upstream, tools]) => tools.map((tool) => [`${upstream}.${tool.name}`, tool])));
}

/** Nothing is cut short, and nothing stays invisible: that is where an injected instruction would sit. */
export function changeLines(change: PinChange): string[] {
  if (change.change !== "changed") return [`${change.change === "added" ? "+" : "-"} ${visible(change.tool)}`];
  const line = (sign: string, value: Json | undefined): string[] =>
    value === undefined ? [] : [`      ${sign} ${visibleJson(value)}`];
  return [
    `~ ${visible(change.tool)}`,
    ...change.fields.flatMap(({ path, pinned, live }) => [
      `    ${visible(path)}`,
      ...line("-", pinned),
      ...line("+", live),
    ]),
  ];
}
