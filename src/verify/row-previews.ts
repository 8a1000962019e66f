import { canonical, type Json, type JsonObject, sha256 } from "../base/json.js";
import type { Preview } from "../model/evidence.js";
import type { RowChange, RowsSummary, StatementEffects } from "../model/rows.js";
import { changedColumns, only, rowRecord } from "./rows.js";

/** An approval, which channels carry whole, shows this many rows. Its call has them all. */
export const MAX_PREVIEWED_ROWS = 200;

const CHANGE = { insert: "add", update: "update", delete: "delete" } as const;

/** Of an update, only its key and the columns that it bears on, so that no other column makes an approval stale. */
function asShown(change: RowChange, { assigned }: StatementEffects): RowChange {
  const { key, before, after } = change;
  if (!before || !after) return change;
  const columns = [...new Set([...Object.keys(key), ...assigned.update, ...changedColumns(before, after)])];
  return { ...change, before: only(before, columns), after: only(after, columns) };
}

export function rowPreviews(upstream: string, effects: StatementEffects, changes: RowChange[]): Preview[] {
  return changes.slice(0, MAX_PREVIEWED_ROWS).map((change) => {
    const { table, kind, key, before, after } = asShown(change, effects);
    return { record: rowRecord(upstream, table, key), change: CHANGE[kind], now: before, becomes: after };
  });
}

export function rowsSummary(effects: StatementEffects, changes: RowChange[]): RowsSummary {
  const { table, generated, sideEffects } = effects;
  const shown = changes.slice(0, MAX_PREVIEWED_ROWS).map((change) => asShown(change, effects));
  const varying = shown.flatMap(({ kind, after }) =>
    kind === "delete" ? [] : generated[kind].filter((column) => after && column in after),
  );
  return {
    table: table.name,
    count: changes.length,
    key: table.key.map(({ column }) => column),
    generated: [...new Set(varying)],
    side_effects: sideEffects,
  };
}

/** The same for two runs that change the same rows from the same values to the same values, in any order. */
export function rowsDigest(effects: StatementEffects, changes: RowChange[], scope: "shown" | "whole rows"): string {
  const { table, generated, assigned, sideEffects } = effects;
  // When a row was last touched is not what an approver decides on.
  const stamps = scope === "shown" ? generated.update.filter((column) => !assigned.update.includes(column)) : [];
  // PostgreSQL writes a row's columns in one order, so they need no sorting.
  const rows = changes.map((change) => {
    const { kind, before, after } = scope === "shown" ? asShown(change, effects) : change;
    if (kind === "delete") return JSON.stringify([before]);
    return JSON.stringify([without(before, stamps), without(after, generated[kind])]);
  });
  return sha256(canonical([table.name, sideEffects, rows.sort()]));
}

function without(row: JsonObject | null, columns: string[]): Json {
  if (row === null || columns.length === 0) return row;
  return Object.fromEntries(Object.entries(row).filter(([column]) => !columns.includes(column)));
}
