import { sql } from "kysely";
import { OUTCOMES } from "../model/receipt.js";
import { withNames } from "../store/distinct.js";
import type { Db } from "../store/schema.js";

// Aggregate queries for the pages. None gets slower as the number of calls grows.

/** Past this, the navigation says "99+". */
export const MAX_COUNTED = 100;
const MAX_NAMES = 200;

export async function countOpenIncidents(db: Db): Promise<number> {
  return (await db.selectFrom("incidents").select("seq").where("status", "=", "open").limit(MAX_COUNTED).execute())
    .length;
}

/** The agents or tools that have calls. */
export async function namesInCalls(db: Db, column: "agent" | "tool"): Promise<string[]> {
  const query = sql<{ name: string }>`${withNames("calls", column)}
    select name from names where name is not null limit ${MAX_NAMES}`;
  return (await query.execute(db)).rows.map(({ name }) => name);
}

export type Total = { key: string; count: number };

/** A metric's counts by key, the largest first. */
export async function totals(db: Db, metric: string, sinceMs: number): Promise<Total[]> {
  const query = sql<Total>`${withNames("figures", "key", sql`metric = ${metric}`)}
    select name as key,
      (select sum(count) from figures where metric = ${metric} and key = names.name and hour >= ${sinceMs}) as count
    from names`;
  return (await query.execute(db)).rows.filter(({ count }) => count > 0).sort((a, b) => b.count - a.count);
}

/** `bar` counts from 0. */
export function outcomesByBar(db: Db, sinceMs: number, barMs: number): Promise<(Total & { bar: number })[]> {
  // As literals, because SQLite would take bound numbers for fractions.
  const bar = sql<number>`(hour - ${sql.lit(sinceMs)}) / ${sql.lit(barMs)}`;
  return db
    .selectFrom("figures")
    .select([bar.as("bar"), "key", db.fn.sum<number>("count").as("count")])
    .where("metric", "=", "outcome")
    .where("key", "in", OUTCOMES)
    .where("hour", ">=", sinceMs)
    .groupBy(["key", "bar"])
    .execute();
}

export type Writes = { agent: string; tool: string; outcome: string; count: number };

/** Writes that reached their upstream and were not refused there: those that reading back could confirm. */
export async function writesSent(db: Db, sinceMs: number): Promise<Writes[]> {
  return (await totals(db, "write", sinceMs)).map(({ key, count }) => {
    const [agent, tool, outcome] = JSON.parse(key) as [string, string, string];
    return { agent, tool, outcome, count };
  });
}

export function sum(counts: readonly { count: number }[]): number {
  return counts.reduce((total, { count }) => total + count, 0);
}
