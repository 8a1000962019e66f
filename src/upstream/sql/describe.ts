import type { JsonObject } from "../../base/json.js";
import { KEY_COLUMNS } from "./catalog.js";
import type { Session } from "./sessions.js";

const TABLES = `
select json_strip_nulls(json_build_object(
  'table', n.nspname || '.' || c.relname,
  'kind', case c.relkind when 'v' then 'view' when 'm' then 'materialized view' when 'f' then 'foreign table' else 'table' end,
  'comment', obj_description(c.oid, 'pg_class'),
  'key', ${KEY_COLUMNS},
  'columns', (select json_agg(json_build_object('name', a.attname, 'type', format_type(a.atttypid, a.atttypmod),
      'nullable', not a.attnotnull, 'has_default', a.atthasdef or a.attidentity <> '',
      'values', (select json_agg(enumlabel order by enumsortorder) from pg_enum where enumtypid = a.atttypid),
      'comment', col_description(c.oid, a.attnum)) order by a.attnum)
    from pg_attribute a
    where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped and has_column_privilege(c.oid, a.attnum, 'select')),
  'references', (select json_agg(pg_get_constraintdef(k.oid) order by k.conname)
    from pg_constraint k where k.conrelid = c.oid and k.contype = 'f' and k.conparentid = 0)))::text as row
from pg_class c join pg_namespace n on n.oid = c.relnamespace
where c.relkind in ('r', 'p', 'v', 'm', 'f') and not c.relispartition
  and n.nspname !~ '^pg_' and n.nspname <> 'information_schema'
  and has_schema_privilege(n.oid, 'usage') and has_any_column_privilege(c.oid, 'select')
  and ($1::text is null or $1::text in (c.relname, n.nspname || '.' || c.relname))
order by n.nspname, c.relname limit $2`;

/** The tables and columns that the role may read. */
export async function describeTables(session: Session, table: string | null, maxRows: number): Promise<JsonObject> {
  const rows = await session.query<{ row: string }>(TABLES, [table, maxRows + 1]);
  const tables = rows.slice(0, maxRows).map(({ row }) => session.parse(row));
  if (rows.length <= maxRows) return { tables };
  return { tables, truncated: true, note: `The list was cut at ${maxRows} tables (max_rows). Ask for one by name.` };
}
