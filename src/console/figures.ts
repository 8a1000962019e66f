import { sql } from "kysely";
import type { Db } from "../store/schema.js";

// What pages read beside single records and lists. None of it takes longer as the calls grow.

/** Past this, the navigation says "99+". */
export const MOST_COUNTED = 100;
const MOST_NAMES = 200;

export async function countWaiting(db: Db, table: "approvals" | "incidents"): Promise<number> {
  const waiting = db
    .selectFrom(table)
    .select("seq")
    .where("status", "=", table === "approvals" ? "pending" : "open");
  return (await waiting.limit(MOST_COUNTED).execute()).length;
}

/** The agents or tools that have calls. It hops through the index, one step for each name. */
export async function namesInCalls(db: Db, column: "agent" | "tool"): Promise<string[]> {
  const name = sql.ref(column);
  const { rows } = await sql<{ name: string }>`
    with recursive names(name) as (
      select min(${name}) from calls
      union all
      select (select min(${name}) from calls where ${name} > names.name) from names where name is not null
    )
    select name from names where name is not null limit ${MOST_NAMES}`.execute(db);
  return rows.map((row) => row.name);
}

export type Total = { key: string; count: number };

/** A metric's counts by key, the largest first. */
export function totals(db: Db, metric: string, sinceMs: number): Promise<Total[]> {
  return db
    .selectFrom("tallies")
    .select(["key", db.fn.sum<number>("count").as("count")])
    .where("metric", "=", metric)
    .where("hour", ">=", sinceMs)
    .groupBy("key")
    .orderBy(sql`2 desc, 1`)
    .execute();
}

export function outcomesByHour(db: Db, sinceMs: number): Promise<(Total & { hour: number })[]> {
  return db
    .selectFrom("tallies")
    .select(["hour", "key", "count"])
    .where("metric", "=", "outcome")
    .where("hour", ">=", sinceMs)
    .execute();
}

export type Writes = { agent: string; tool: string; outcome: string; count: number };

/** Writes that reached their upstream and were not refused there: those that reading back could confirm. */
export async function writesSent(db: Db, sinceMs: number): Promise<Writes[]> {
  return (await totals(db, "write", sinceMs)).flatMap(({ key, count }) => {
    const [agent, tool, outcome] = JSON.parse(key) as [string, string, string];
    return mayHaveWritten(outcome) ? [{ agent, tool, outcome, count }] : [];
  });
}

export function mayHaveWritten(outcome: string): boolean {
  return ["verified", "unverified", "mismatch", "unknown"].includes(outcome);
}

export function sum(counts: readonly { count: number }[]): number {
  return counts.reduce((total, { count }) => total + count, 0);
}
