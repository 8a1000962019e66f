import type { Problem } from "../../base/problem.js";
import type { ToolEntry } from "../../config/rulebook.js";
import { fieldsOf, reaches } from "../../expr/mentions.js";
import { SchemaView } from "../../expr/schema.js";
import type { CatalogTool } from "../../policy/catalog.js";
import { possibleEntries } from "../../policy/entry.js";

/** How much of one kind of write is read back. */
export interface WriteCover {
  tool: string;
  /** The entry's condition, for a tool that does several things. */
  when?: string;
  checks: number;
  /** The arguments that no check uses. */
  unread: string[];
  /** Whether it has an undo, and a check that the undo can rest on. */
  undo: boolean;
}

export function coverOf(tool: CatalogTool): WriteCover[] {
  // A statement is read back, and undone, by its rows.
  if (tool.adapter.sqlTools)
    return tool.name === "execute" ? [{ tool: tool.id, checks: 1, unread: [], undo: true }] : [];
  return possibleEntries(tool)
    .filter(({ effect }) => effect !== "read")
    .map((entry) => {
      const source = entry.when?.source;
      const when =
        typeof source === "object"
          ? JSON.stringify(source)
          : (source ?? (tool.entries.some((it) => it.when) ? "otherwise" : undefined));
      return {
        tool: tool.id,
        when,
        checks: entry.checks.length,
        unread: unreadArguments(entry, tool),
        undo: entry.undo.length > 0 && entry.checks.length > 0,
      };
    });
}

function unreadArguments({ checks, idempotencyKey }: ToolEntry, { adapter, definition }: CatalogTool): string[] {
  const read = checks
    .flatMap(({ forEach, read, require, expect, adds }) => [
      forEach,
      read,
      require,
      ...((expect ?? adds)?.expressions ?? []),
    ])
    .map((expression) => (expression ? fieldsOf(expression, adapter.names, "args") : []));
  if (!read.every((paths) => paths !== undefined)) return [];
  const paths = [...read.flat(), ...(idempotencyKey === undefined ? [] : [idempotencyKey])];
  const unread = (schema: SchemaView | undefined, prefix: string): string[] =>
    (schema?.fieldNames ?? []).flatMap((name) => {
      const path = prefix + name;
      if (paths.includes(path)) return [];
      return paths.some((each) => each.startsWith(`${path}.`)) ? unread(schema?.field(name), `${path}.`) : [path];
    });
  return unread(SchemaView.of(definition.inputSchema), "");
}

/** For a tool that some policy allows. */
export function weakWrites(tool: CatalogTool, allowedAt: Problem["at"]): Problem[] {
  if (tool.adapter.sqlTools) return [];
  if (tool.entries.length === 0) {
    const message = `${tool.id} is allowed but not described, so every call is held and none is verified`;
    const hint = `give it an "effect" in the adapter of ${tool.upstream}, and a "verify" if it writes`;
    return [{ severity: "warning", message, hint, at: allowedAt }];
  }
  const { names } = tool.adapter;
  const isLocked = ({ lock, checks }: ToolEntry): boolean =>
    lock !== undefined ||
    checks.some(
      ({ read, when, forEach }) => ![read, when, forEach].some((part) => part && reaches(part, names, "result")),
    );
  return tool.entries
    .filter((entry) => entry.effect !== "read" && !entry.idempotent && !isLocked(entry))
    .map(({ at }) => ({
      severity: "warning",
      message: `${tool.id} has no lock, so a reworded second call can run while the first is in doubt`,
      hint: 'name what it is about, as in "lock: args.order_id", or say "idempotent: true" if it is',
      at,
    }));
}
