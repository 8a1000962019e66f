import type { ToolEntry } from "../config/rulebook.js";
import { condition } from "../expr/evaluate.js";
import type { Context, Evaluated } from "../expr/types.js";
import type { CatalogTool } from "./catalog.js";

/** What the adapter says of this call. A `when` that fails is an error: a later entry might call a write a read. */
export function entryFor(
  tool: Pick<CatalogTool, "entries" | "adapter">,
  context: Context,
): Evaluated<{ index: number | null; entry: ToolEntry }> {
  for (const [index, entry] of tool.entries.entries()) {
    const applies = entry.when ? condition(entry.when, tool.adapter.names, context) : { value: true };
    if ("error" in applies) return applies;
    if (applies.value) return { value: { index, entry } };
  }
  return { value: { index: null, entry: tool.adapter.undescribed } };
}

/** Every entry that some call of this tool could fall under. */
export function possibleEntries({ entries, adapter }: CatalogTool): readonly ToolEntry[] {
  return entries.some((entry) => !entry.when) ? entries : [...entries, adapter.undescribed];
}
