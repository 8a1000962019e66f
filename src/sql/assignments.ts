import type { Json, JsonObject } from "../base/json.js";
import { CLOCK_FUNCTIONS, UUID_FUNCTIONS } from "./builtins.js";
import type { Parsed } from "./parser.js";
import { fieldsOf, listOf, nodeOf, nodesOf, partsOf, someNode, textOf } from "./tree.js";

/** The expressions that a statement gives each column. A column has several in a VALUES list. */
export type Assignments = Map<string, Json[]>;

/** What an INSERT gives the new rows. `columns` are the table's, in order. */
export function insertedValues({ type, node }: Parsed, columns: readonly string[]): Assignments {
  const source = nodeOf(node.selectStmt, "SelectStmt");
  if (type !== "InsertStmt" || !source) return new Map();
  const named = nodesOf(node.cols, "ResTarget").map(({ name }) => textOf(name));
  const selected = nodesOf(source.targetList, "ResTarget").map(({ val }) => val ?? null);
  const isSpeltOut = selected.length > 0 && !selected.some((value) => someNode(value, (key) => key === "A_Star"));
  const rows = isSpeltOut ? [selected] : nodesOf(source.valuesLists, "List").map(({ items }) => listOf(items));
  const names = named.length > 0 ? named : columns.slice(0, rows[0]?.length);
  return new Map(names.map((name, at) => [name, rows.length > 0 ? rows.map((row) => row[at] ?? null) : [source]]));
}

/** What an UPDATE, or an INSERT's ON CONFLICT DO UPDATE, sets. */
export function updatedValues({ node }: Parsed): Assignments {
  const assigned: Assignments = new Map();
  for (const { name, val = null } of setClause(node)) {
    const { source, colno } = nodeOf(val, "MultiAssignRef") ?? {};
    const value = listOf(nodeOf(source, "RowExpr")?.args)[Number(colno) - 1] ?? val;
    assigned.set(textOf(name), [...(assigned.get(textOf(name)) ?? []), value]);
  }
  return assigned;
}

export function setClause(node: JsonObject): JsonObject[] {
  return nodesOf(node.targetList ?? fieldsOf(node.onConflictClause).targetList, "ResTarget");
}

export const isDefault = (value: Json): boolean => nodeOf(value, "SetToDefault") !== undefined;

export function readsClock(value: Json): boolean {
  return someNode(
    value,
    (key, fields) =>
      (key === "SQLValueFunction" && /DATE|TIME/.test(textOf(fields.op))) ||
      (key === "sval" && textOf(fields.sval).toLowerCase() === "now") ||
      CLOCK_FUNCTIONS.has(partsOf(fields.funcname).at(-1) ?? ""),
  );
}

/** Whether the value is a new UUID and nothing else. */
export function makesUuid(value: Json): boolean {
  const call = nodeOf(nodeOf(value, "TypeCast")?.arg ?? value, "FuncCall");
  return UUID_FUNCTIONS.has(partsOf(call?.funcname).at(-1) ?? "");
}

/** The column that `excluded.column` names, if the value is just that. */
export function excludedColumn(value: Json): string | undefined {
  const [range, column] = partsOf(nodeOf(value, "ColumnRef")?.fields);
  return range === "excluded" ? column : undefined;
}

/** Whether the value depends on what is stored, so that a second run could add to the first. */
export function readsColumns(value: Json): boolean {
  return someNode(value, (key, { fields }) => key === "ColumnRef" && partsOf(fields)[0] !== "excluded");
}
