import { type RawBuilder, sql, type SqlBool } from "kysely";
import { withNames } from "./distinct.js";
import type { Db } from "./schema.js";

const MIXABLE = ["tool", "outcome", "agent"] as const;

export interface Search {
  /** Two or three of them. */
  values: { [column in (typeof MIXABLE)[number]]?: string | undefined };
  /** A condition on `seq`. */
  range: RawBuilder<SqlBool>;
  oldestFirst: boolean;
  most: number;
}

/**
 * The first calls that match several filters at once. Two common values may never occur together, and the index of
 * either would then be read to its end. So this seeks the index of all three, once for each value of the one left open.
 */
export async function seqsMatching(db: Db, { values, range, oldestFirst, most }: Search): Promise<number[]> {
  const order = sql.raw(oldestFirst ? "asc" : "desc");
  const first = (other: unknown, limit: number): RawBuilder<{ seq: number }> => {
    const equal = MIXABLE.map((column) => sql`${sql.ref(column)} = ${values[column] ?? other}`);
    return sql`select seq from calls where ${sql.join([...equal, range], sql` and `)} order by seq ${order} limit ${sql.lit(limit)}`;
  };
  const open = MIXABLE.find((column) => values[column] === undefined);
  const leading =
    open &&
    sql<{ name: string }>`${withNames("calls", open)}
      select name from (select name, (${first(sql`names.name`, 1)}) as seq from names) as firsts
      where seq is not null order by seq ${order} limit ${sql.lit(most)}`;

  const seqs: number[] = [];
  for (const other of leading ? (await leading.execute(db)).rows : [undefined])
    seqs.push(...(await first(other?.name, most).execute(db)).rows.map(({ seq }) => seq));
  return seqs.sort((a, b) => (oldestFirst ? a - b : b - a)).slice(0, most);
}
