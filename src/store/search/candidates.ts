import { type RawBuilder, sql, type SqlBool } from "kysely";
import type { Db } from "../schema.js";
import type { IndexedTable } from "./tables.js";

export interface Conditions {
  table: IndexedTable;
  digests: readonly number[];
  columns: readonly (readonly [column: string, value: string])[];
  /** A condition on `seq`. */
  range: RawBuilder<SqlBool>;
  oldestFirst: boolean;
}

/** Columns that lead an index on `seq`. */
const SEEKABLE = new Set(["run", "agent", "tool", "outcome"]);

/**
 * Reads up to `size` rows of each condition's index, follows the one that gets furthest, and keeps those that meet the
 * rest. So the rarest condition sets the pace, whichever it is. `last` is where to go on, unless that was the end.
 */
export async function nextCandidates(
  db: Db,
  { table, digests, columns, range, oldestFirst }: Conditions,
  size: number,
): Promise<{ seqs: number[]; last: number | undefined }> {
  const order = sql.raw(oldestFirst ? "asc" : "desc");
  const indexes = [
    ...digests.map((digest) => sql`search_terms where term = ${digest}`),
    ...columns
      .filter(([column]) => SEEKABLE.has(column))
      .map(([column, value]) => sql`${sql.table(table)} where ${sql.ref(column)} = ${value}`),
  ];
  const reach = (seqs: number[]): number => (oldestFirst ? 1 : -1) * (seqs.at(-1) ?? 0);
  let rarest: number[] | undefined;
  for (const index of indexes) {
    const query = sql<{
      seq: number;
    }>`select seq from ${index} and ${range} order by seq ${order} limit ${sql.lit(size)}`;
    const seqs = (await query.execute(db)).rows.map(({ seq }) => seq);
    if (rarest === undefined || seqs.length < size || reach(seqs) > reach(rarest)) rarest = seqs;
    if (seqs.length < size) break;
  }
  if (rarest === undefined || rarest.length === 0) return { seqs: [], last: undefined };

  // Written so that no planner starts from another index than that of `seq`.
  const rest = [
    ...columns.map(([column, value]) => sql`${sql.ref(column)} || '' = ${value}`),
    ...digests.map((digest) => sql`(select 1 from search_terms where term = ${digest} and seq = found.seq) = 1`),
  ];
  const query = sql<{ seq: number }>`select seq from ${sql.table(table)} as found
    where seq in (${sql.raw(rarest.join(","))}) and ${sql.join(rest, sql` and `)} order by seq ${order}`;
  return { seqs: (await query.execute(db)).rows.map(({ seq }) => seq), last: rarest[size - 1] };
}
