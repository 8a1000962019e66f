import { type RawBuilder, sql, type SqlBool } from "kysely";
import { Refusal } from "../base/refusal.js";
import type { Approval } from "../model/approval.js";
import type { Call } from "../model/call.js";
import type { Incident } from "../model/incident.js";
import type { Run } from "../model/run.js";
import { parseCall } from "./call-format.js";
import { seqsMatching } from "./mixed-filters.js";
import type { Db } from "./schema.js";

// Queries for routes, commands and pages. They never decrypt a call, so they expose no secret argument.

interface Records {
  calls: Call;
  approvals: Approval;
  incidents: Incident;
  runs: Run;
}

export type Page<T> = { items: T[]; next?: string };

export interface Paging {
  /** A page's `next`. */
  cursor?: string | undefined;
  /** 50 by default. */
  limit?: number | undefined;
  sinceMs?: number | undefined;
  untilMs?: number | undefined;
  /** Newest first by default. */
  oldestFirst?: boolean | undefined;
}

type Filter<Column extends string> = Paging & { [column in Column]?: string | undefined };

function parse<T extends keyof Records>(table: T, doc: string): Records[T] {
  return (table === "calls" ? parseCall(doc) : JSON.parse(doc)) as Records[T];
}

const getById =
  <T extends keyof Records>(table: T) =>
  async (db: Db, id: string): Promise<Records[T] | undefined> => {
    const row = await db
      .selectFrom<keyof Records>(table)
      .select("doc")
      .where("id", "=", withoutNul(id))
      .executeTakeFirst();
    return row && parse(table, row.doc);
  };

const lister =
  <T extends keyof Records, Column extends string>(table: T, columns: readonly Column[]) =>
  async (db: Db, filter: Filter<Column> = {}): Promise<Page<Records[T]>> => {
    const { limit = 50, oldestFirst = false } = filter;
    const given = columns.flatMap((column) => {
      const value: string | undefined = filter[column];
      return value === undefined ? [] : [[column, withoutNul(value)] as const];
    });
    const [values, range] = [Object.fromEntries(given), rangeOf(filter)];
    let query = db.selectFrom<keyof Records>(table).select(["seq", "doc"]);
    const seqs = table === "calls" && (await seqsMatching(db, { values, range, oldestFirst, limit: limit + 1 }));
    if (seqs) {
      if (seqs.length === 0) return { items: [] };
      query = query.where("seq", "in", seqs);
    } else {
      // Only the first filter, which is the narrowest, may choose the index.
      for (const [index, [column, value]] of given.entries())
        query = query.where(index === 0 ? sql.ref(column) : sql`${sql.ref(column)} || ''`, "=", value);
      query = query.where(range);
    }
    const rows = await query
      .orderBy("seq", oldestFirst ? "asc" : "desc")
      .limit(limit + 1)
      .execute();
    const items = rows.slice(0, limit).map((row) => parse(table, row.doc));
    return rows.length > limit ? { items, next: String(rows[limit - 1]?.seq) } : { items };
  };

export const getCall = getById("calls");
export const getApproval = getById("approvals");
export const getIncident = getById("incidents");
export const getRun = getById("runs");

export const listCalls = lister("calls", ["run", "outcome", "tool", "agent"]);
export const listApprovals = lister("approvals", ["run", "status", "agent"]);
export const listIncidents = lister("incidents", ["about", "status"]);
export const listRuns = lister("runs", ["outcome", "agent", "state"]);

export function rangeOf({ cursor, sinceMs, untilMs, oldestFirst }: Paging): RawBuilder<SqlBool> {
  const bounds = [sql`true`];
  if (sinceMs !== undefined) bounds.push(sql`seq >= ${sinceMs * 1000}`);
  if (untilMs !== undefined) bounds.push(sql`seq < ${untilMs * 1000}`);
  if (cursor !== undefined) bounds.push(oldestFirst ? sql`seq > ${seqOf(cursor)}` : sql`seq < ${seqOf(cursor)}`);
  return sql.join(bounds, sql` and `).$castTo<SqlBool>();
}

function seqOf(cursor: string): number {
  if (!/^\d{1,16}$/.test(cursor)) throw new Refusal("invalid", 'The cursor is not the "next" of an earlier page.');
  return Number(cursor);
}

/** PostgreSQL refuses text with a NUL in it; no stored name has one, so it should just match nothing. */
export function withoutNul(text: string): string {
  return text.replaceAll("\0", "\uFFFD");
}
