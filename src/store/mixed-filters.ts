import { type RawBuilder, sql, type SqlBool } from "kysely";
import { withNames } from "./distinct.js";
import type { Db } from "./schema.js";

const MIXABLE = ["tool", "outcome", "agent"] as const;

/** Up to this many, a run's calls are simply read. */
const SHORT_RUN = 500;

export interface Search {
  values: { [column in (typeof MIXABLE)[number] | "run"]?: string | undefined };
  /** A condition on `seq`, and any that no index answers. */
  range: RawBuilder<SqlBool>;
  oldestFirst: boolean;
  limit: number;
}

/** The first calls that match several filters at once. Undefined if the index of the first filter serves as well. */
export async function seqsMatching(db: Db, search: Search): Promise<number[] | undefined> {
  const { run, ...values } = search.values;
  if (run === undefined) return Object.keys(values).length > 1 ? seek(db, search) : undefined;
  if (Object.keys(values).length === 0) return undefined;

  // A busy agent's implicit run never ends. Its calls are found as that agent's, in the run's time.
  const agents = db.selectFrom("calls").select("agent").where("run", "=", run).orderBy("seq");
  const { agent } = (await agents.limit(1).offset(SHORT_RUN).executeTakeFirst()) ?? {};
  if (agent === undefined) return undefined;
  if ((values.agent ?? agent) !== agent) return [];
  if (values.tool === undefined && values.outcome === undefined) return undefined;
  const end = (order: string): RawBuilder<number> =>
    sql`(select seq from calls where run = ${run} order by seq ${sql.raw(order)} limit 1)`;
  const range = sql<SqlBool>`${search.range} and seq between ${end("asc")} and ${end("desc")} and run || '' = ${run}`;
  return seek(db, { ...search, values: { ...values, agent }, range });
}

/**
 * Two common values may never occur together, and the index of either would then be read to its end. So this seeks the
 * index of all three, once for each value of the one that is left open.
 */
async function seek(db: Db, { values, range, oldestFirst, limit }: Search): Promise<number[]> {
  const order = sql.raw(oldestFirst ? "asc" : "desc");
  const first = (other: unknown, count: number): RawBuilder<{ seq: number }> => {
    const equal = MIXABLE.map((column) => sql`${sql.ref(column)} = ${values[column] ?? other}`);
    return sql`select seq from calls where ${sql.join([...equal, range], sql` and `)} order by seq ${order} limit ${sql.lit(count)}`;
  };
  const open = MIXABLE.find((column) => values[column] === undefined);
  const leading =
    open &&
    sql<{ name: string }>`${withNames("calls", open)}
      select name from (select name, (${first(sql`names.name`, 1)}) as seq from names) as firsts
      where seq is not null order by seq ${order} limit ${sql.lit(limit)}`;

  const seqs: number[] = [];
  for (const other of leading ? (await leading.execute(db)).rows : [undefined])
    seqs.push(...(await first(other?.name, limit).execute(db)).rows.map(({ seq }) => seq));
  return seqs.sort((a, b) => (oldestFirst ? a - b : b - a)).slice(0, limit);
}
