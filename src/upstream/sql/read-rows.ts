import type { JsonObject } from "../../base/json.js";
import type { RowTable } from "../../model/rows.js";
import { quoteName } from "../../sql/tree.js";
import { rowJson } from "./capture.js";
import type { Session } from "./sessions.js";

/** The rows that have these keys, in their order, and null for each that does not exist. */
export async function readRows(
  session: Session,
  { relation, columns, key }: RowTable,
  keys: JsonObject[],
): Promise<(JsonObject | null)[]> {
  const names = key.map(({ column }) => quoteName(column));
  const rows = await session.query<{ row: string | null }>(
    `select (select ${rowJson(columns.map(({ name }) => `t.${quoteName(name)}`))} from ${relation} t
      where ${names.map((name) => `t.${name} = k.${name}`).join(" and ")}) as row
    from json_to_recordset($1) k (${key.map(({ type }, at) => `${names[at]} ${type}`).join(", ")})`,
    [JSON.stringify(keys)],
  );
  return rows.map(({ row }) => (row === null ? null : session.parse<JsonObject>(row)));
}
