import type { JsonObject } from "../base/json.js";
import type { RowChange, RowTable } from "../model/rows.js";
import { quoteName } from "./tree.js";

/** `key` finds a row as it is now, and `row` has the values to give it, as JSON scalars or in PostgreSQL's own text. */
export type RowToRestore = { key: JsonObject; row: JsonObject };

/** The arguments of an `execute` that takes back a write of this kind. Every value is in its one parameter. */
export function inverseStatement(
  { relation, columns, key }: RowTable,
  undone: RowChange["kind"],
  rows: RowToRestore[],
): JsonObject {
  const value = (part: keyof RowToRestore, column: string, type: string): string =>
    `(r.value -> '${part}' ->> '${column.replaceAll("'", "''")}')::${type}`;
  const source = "json_array_elements($1::json -> 'rows') r";
  const found = key.map(({ column, type }) => `t.${quoteName(column)} = ${value("key", column, type)}`).join(" and ");
  const restored = columns.filter(({ name }) => Object.hasOwn(rows[0]?.row ?? {}, name));
  const names = restored.map(({ name }) => quoteName(name));
  const values = restored.map(({ name, type }) => value("row", name, type));
  const sql = {
    insert: `delete from ${relation} t using ${source} where ${found}`,
    update: `update ${relation} t set ${names.map((name, at) => `${name} = ${values[at]}`).join(", ")} from ${source} where ${found}`,
    delete: `insert into ${relation} (${names.join(", ")}) overriding system value select ${values.join(", ")} from ${source}`,
  }[undone];
  return { sql, params: [{ rows }] };
}
