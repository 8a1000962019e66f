import { canonical, isObject, type Json, type JsonObject } from "../base/json.js";
import { visibleJson } from "../base/visible.js";
import type { Preview } from "../model/evidence.js";
import type { RowsSummary } from "../model/rows.js";

/** One column of one row. A value is undefined on the side where the row does not exist. */
export type RowCell = { row: string; column: string; before: Json | undefined; after: Json | undefined };

const MAX_PADDING = 32;
const VERBS: Partial<Record<Preview["change"], string>> = { add: "insert", delete: "delete" };

/** A name that could pass for a name and a value is quoted. */
const nameOf = (name: string): string => (/^[\w.]+$/.test(name) ? name : visibleJson(name));

/** The before-and-after table of a held statement, for the console, Slack and the terminal. */
export function rowCells({ key }: RowsSummary, previews: readonly Preview[]): RowCell[] {
  return previews.flatMap(({ change, now, becomes }) => {
    const [before, after] = [now, becomes].map((side) => (isObject(side) ? side : undefined));
    const whole: JsonObject = before ?? after ?? {};
    const names = key.map((column) => `${nameOf(column)}=${visibleJson(whole[column] ?? null)}`);
    const row = `${VERBS[change] ?? "update"} ${names.join(", ")}`;
    const moves = (column: string): boolean =>
      canonical(before?.[column] ?? null) !== canonical(after?.[column] ?? null);
    const columns = Object.keys(whole).filter((column) => !key.includes(column) || (before && after && moves(column)));
    return (columns.length > 0 ? columns : key).map((column) => ({
      row,
      column,
      before: before?.[column],
      after: after?.[column],
    }));
  });
}

/** What the table does not show. */
export function rowNotes({ table, count, generated, side_effects }: RowsSummary, shown: number): string[] {
  const rows = (amount: number): string => `${amount} ${amount === 1 ? "row" : "rows"}`;
  return [
    `${rows(count)} of ${nameOf(table)}${shown < count ? `, of which the first ${shown} are shown` : ""}.`,
    ...Object.entries(side_effects).map(
      ([name, touched]) => `Side effect: cascades and triggers touch ${rows(touched)} of ${nameOf(name)}.`,
    ),
    ...(generated.length > 0
      ? [`Generated when it runs, so the values will differ: ${generated.map(nameOf).join(", ")}.`]
      : []),
  ];
}

export function rowTableLines(rows: RowsSummary, previews: readonly Preview[]): string[] {
  const text = (value: Json | undefined): string => (value === undefined ? "-" : visibleJson(value));
  const table = [
    ["Row", "Column", "Before", "After"],
    ...rowCells(rows, previews).map(({ row, column, before, after }) => [
      row,
      nameOf(column),
      text(before),
      text(after),
    ]),
  ];
  const widths = [0, 1, 2].map((at) => table.reduce((most, cells) => Math.max(most, cells[at]?.length ?? 0), 0));
  const lines = table.map((cells) =>
    cells.map((cell, at) => cell.padEnd(Math.min(MAX_PADDING, widths[at] ?? 0))).join(" | "),
  );
  return [...rowNotes(rows, previews.length), ...lines];
}
