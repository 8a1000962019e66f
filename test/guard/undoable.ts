import { parse, stringify } from "yaml";
import { ADAPTER } from "./backend.js";

/** The help desk's adapter with an `undo` for its updates, creates and credits. `tools` is laid over its entries. */
export function undoable(tools: Record<string, object> = {}): string {
  const adapter = parse(ADAPTER);
  const restore = { id: "${args.id}", status: "${before.status}", priority: "${before.priority}" };
  const undo = {
    update_ticket: { undo: { tool: "update_ticket", args: restore } },
    create_ticket: { undo: { tool: "delete_ticket", args: { id: "${added.id}" } } },
    credit: { undo: { tool: "credit", args: { id: "${args.id}", amount: "${0 - args.amount}" } } },
  };
  for (const [name, more] of [...Object.entries(undo), ...Object.entries(tools)])
    adapter.tools[name] = { ...adapter.tools[name], ...more };
  return stringify(adapter);
}
