import { type RawBuilder, sql, type SqlBool } from "kysely";

/**
 * A WITH clause whose table `names(name)` has each distinct value of a column, then one null. It is a loose index
 * scan: one step for each value, where DISTINCT would read every row.
 */
export function withNames(table: string, column: string, where = sql<SqlBool>`true`): RawBuilder<unknown> {
  const name = sql.ref(column);
  const least = sql`select min(${name}) from ${sql.table(table)} where ${where}`;
  return sql`with recursive names(name) as (
    ${least} union all select (${least} and ${name} > names.name) from names where name is not null
  )`;
}
