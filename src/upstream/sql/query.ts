import type { Json, JsonObject } from "../../base/json.js";
import type { Parsed } from "../../sql/parser.js";
import { OWN_NAME, StatementRefused } from "../../sql/statement.js";
import { quoteName } from "../../sql/tree.js";
import type { Session } from "./sessions.js";

export interface RowCap {
  maxRows: number;
  maxBytes: number;
}

const ROW = quoteName(`${OWN_NAME}row`);

/** Runs a read, and says so if it has left rows out. */
export async function runQuery(
  session: Session,
  { type, text }: Parsed,
  params: Json[],
  { maxRows, maxBytes }: RowCap,
): Promise<JsonObject> {
  const found = await (type === "SelectStmt"
    ? selectAsJson(session, text, params, { maxRows, maxBytes })
    : session.query<JsonObject>(text, params));
  const rows = found.slice(0, maxRows).filter((row) => row !== null);
  if (rows.length === found.length) return { rows, row_count: rows.length };
  const cap = rows.length < maxRows ? `${maxBytes} bytes` : `${maxRows} rows (max_rows)`;
  const note = `The result was truncated: it was cut at ${cap}, and there are more rows. Narrow the query, or page it.`;
  return { rows, row_count: rows.length, truncated: true, note };
}

/** The server writes the JSON, so no digit passes through a double. Rows past `maxBytes` are null. */
async function selectAsJson(session: Session, text: string, params: Json[], cap: RowCap): Promise<Json[]> {
  const rows = await session.query<{ row: string | null; twice: string | null }>(
    `select case when sum(octet_length(j::text)) over w <= ${cap.maxBytes} then j::text end as row,
      case when row_number() over w = 1 then
        (select k from json_object_keys(j) k group by k having count(*) > 1 limit 1) end as twice
    from (select row_to_json(${ROW}.*) as j from (\n${text}\n) ${ROW} limit ${cap.maxRows + 1}) rows
    window w as (rows unbounded preceding)`,
    params,
  );
  const twice = rows[0]?.twice;
  // JSON would keep only the last of them.
  if (twice) throw new StatementRefused(`The result has two columns named "${twice}". Give each its own name with AS.`);
  return rows.map(({ row }) => (row === null ? null : session.parse(row)));
}
