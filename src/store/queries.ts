import { Refusal } from "../base/refusal.js";
import type { Approval, Call, Incident, Page, Run } from "./records.js";
import type { Db } from "./schema.js";

// What routes, commands and pages read. Nothing here opens a sealed call, so no secret argument comes out.

interface Records {
  calls: Call;
  approvals: Approval;
  incidents: Incident;
  runs: Run;
}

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

const shower =
  <T extends keyof Records>(table: T) =>
  async (db: Db, id: string): Promise<Records[T] | undefined> => {
    const row = await db
      .selectFrom<keyof Records>(table)
      .select("doc")
      .where("id", "=", storable(id))
      .executeTakeFirst();
    return row && (JSON.parse(row.doc) as Records[T]);
  };

const lister =
  <T extends keyof Records, Column extends string>(table: T, columns: readonly Column[]) =>
  async (db: Db, filter: Filter<Column> = {}): Promise<Page<Records[T]>> => {
    const { cursor, limit = 50, sinceMs, untilMs, oldestFirst } = filter;
    let query = db.selectFrom<keyof Records>(table).select(["seq", "doc"]);
    for (const column of columns) {
      const value: string | undefined = filter[column];
      if (value !== undefined) query = query.where(db.dynamic.ref(column), "=", storable(value));
    }
    if (sinceMs !== undefined) query = query.where("seq", ">=", sinceMs * 1000);
    if (untilMs !== undefined) query = query.where("seq", "<", untilMs * 1000);
    if (cursor !== undefined) query = query.where("seq", oldestFirst ? ">" : "<", seqOf(cursor));
    const rows = await query
      .orderBy("seq", oldestFirst ? "asc" : "desc")
      .limit(limit + 1)
      .execute();
    const items = rows.slice(0, limit).map((row) => JSON.parse(row.doc) as Records[T]);
    return rows.length > limit ? { items, next: String(rows[limit - 1]?.seq) } : { items };
  };

export const showCall = shower("calls");
export const showApproval = shower("approvals");
export const showIncident = shower("incidents");
export const showRun = shower("runs");

export const listCalls = lister("calls", ["run", "outcome", "tool", "agent"]);
export const listApprovals = lister("approvals", ["run", "status", "agent"]);
export const listIncidents = lister("incidents", ["about", "status"]);
export const listRuns = lister("runs", ["agent", "state", "outcome"]);

function seqOf(cursor: string): number {
  if (!/^\d{1,16}$/.test(cursor)) throw new Refusal("invalid", 'The cursor is not the "next" of an earlier page.');
  return Number(cursor);
}

/** PostgreSQL refuses text with a NUL in it; no stored name has one, so it should just match nothing. */
function storable(text: string): string {
  return text.replaceAll("\0", "\uFFFD");
}
