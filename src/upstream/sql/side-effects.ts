import type { RowChange, SideEffects } from "../../model/rows.js";
import { StatementRefused } from "../../sql/statement.js";
import { rootName } from "./catalog.js";
import type { Session } from "./sessions.js";
import type { WritePlan } from "./write-plan.js";

// RETURNING does not show what cascades and triggers do, but the server's statistics count it. The system catalogs are
// counted too, since a trigger's TRUNCATE or DDL shows only there.

type Count = { name: string | null; written: number; updated: number };

const COUNTS = `
select ${rootName("oid_")} as name, written::float8, updated::float8 from (
  select oid as oid_, pg_stat_get_xact_tuples_updated(oid) as updated, pg_stat_get_xact_tuples_inserted(oid)
    + pg_stat_get_xact_tuples_updated(oid) + pg_stat_get_xact_tuples_deleted(oid) as written
  from pg_class where relkind in ('r', 'm') offset 0) counts
where written > 0
union all select null, 0, 0 where not current_setting('track_counts')::bool`;

/** The counts carry over from a connection's earlier transactions, so only differences mean anything. */
export async function writeCounts(session: Session): Promise<Count[]> {
  const counts = await session.query<Count>(COUNTS, [], "readback_counts");
  if (counts.some(({ name }) => name === null))
    throw new StatementRefused("The server has track_counts off, so the side effects of a write cannot be counted.");
  return counts;
}

export function sideEffectsOf(before: Count[], after: Count[], plan: WritePlan, changes: RowChange[]): SideEffects {
  const grown = (table: string, kind: "written" | "updated"): number => {
    const sum = (counts: Count[]): number => counts.reduce((all, it) => all + (it.name === table ? it[kind] : 0), 0);
    return sum(after) - sum(before);
  };
  const own = plan.table.name;
  const updates = changes.filter(({ kind }) => kind === "update").length;
  // A row that moves to another partition is counted as deleted and as inserted.
  const moved = plan.target.kind === "p" ? Math.max(0, updates - grown(own, "updated")) : 0;
  const tables = [...new Set(after.flatMap(({ name }) => name ?? []))].sort();
  return Object.fromEntries(
    tables
      .map((table) => [table, grown(table, "written") - (table === own ? changes.length + moved : 0)] as const)
      .filter(([, count]) => count > 0),
  );
}
