import { canonical, type Json, type JsonObject } from "../../base/json.js";
import type { ColumnsByKind, RowChange, Trial } from "../../model/rows.js";
import { OWN_NAME, StatementRefused } from "../../sql/statement.js";
import { quoteName } from "../../sql/tree.js";
import { withJoin } from "../../sql/update-text.js";
import type { Column } from "./catalog.js";
import type { Session } from "./sessions.js";
import { sideEffectsOf, writeCounts } from "./side-effects.js";
import type { WritePlan } from "./write-plan.js";

// Before PostgreSQL 18, RETURNING has no old values. But the query around a writing CTE still sees the table as it was,
// so the old rows are joined to the new ones by key.

/** What a statement did, the rows of its own RETURNING, and the columns where a trigger replaced what it set. */
export type Captured = { trial: Trial; returned: JsonObject[] | undefined; rewritten: string[] };

type Text = string | null;
type Row = { total: number; row: string; old: Text; asked: Text; exact: Text; returned: Text };

const own = (name: string): string => quoteName(OWN_NAME + name);
/** Booleans, strings, enums, times and these come back from JSON as they were. */
const EXACT_IN_JSON = ["int2", "int4", "int8", "uuid", "bytea"];

/** Runs the statement with its deferred triggers and constraints, and leaves the transaction open. */
export async function capture(session: Session, plan: WritePlan, params: Json[], maxRows: number): Promise<Captured> {
  const { table, assigned, deltas } = plan;
  const counted = await writeCounts(session);
  const rows = await session.query<Row>(captureText(plan, maxRows), params);
  const total = rows[0]?.total ?? 0;
  if (total > maxRows) {
    const what = `The statement would change ${total} rows of ${table.name}, and the limit is ${maxRows} (max_changes).`;
    throw new StatementRefused(`${what} Check its WHERE clause, or split it.`);
  }
  await session.query("set constraints all immediate");

  const parse = (text: Text): JsonObject | null => (text === null ? null : session.parse<JsonObject>(text));
  const overridden: Trial["overridden"] = {};
  const doubted: Trial["doubted"] = {};
  const exact: Trial["exact"] = {};
  const rewritten = new Set<string>();
  const changes = rows.map((row, index) => {
    const change = changeOf(plan, session.parse(row.row), parse(row.old));
    const unmet = unmetValues(plan, change, parse(row.asked));
    for (const [column] of unmet) if (!plan.generated.update.includes(column)) rewritten.add(column);
    const kept = unmet.filter(([column]) => holds(change.after, column, change.before?.[column] ?? null));
    if (kept.length > 0) overridden[index] = Object.fromEntries(kept);
    const unknown = maybeKept(plan, change);
    if (unknown.length > 0) doubted[index] = unknown;
    if (row.exact !== null) exact[index] = session.parse(row.exact);
    return change;
  });
  const sideEffects = sideEffectsOf(counted, await writeCounts(session), plan, changes);
  const generated = plan.target.hasBeforeTrigger ? await withStamps(session, plan, changes) : plan.generated;
  const returned = plan.statement.node.returningClause && rows.map((row) => withoutOwn(parse(row.returned) ?? {}));
  return {
    trial: { table, assigned, generated, deltas, sideEffects, changes, overridden, doubted, exact },
    returned: returned || undefined,
    rewritten: [...rewritten],
  };
}

/** A trigger may put the time in a column whatever the statement gave it. */
async function withStamps(
  session: Session,
  { columns, generated }: WritePlan,
  changes: RowChange[],
): Promise<ColumnsByKind> {
  const [{ now = [] } = {}] = await session.query<{ now?: Json[] }>(
    "select json_build_array(now(), localtimestamp) as now",
  );
  const stamped = (kind: keyof ColumnsByKind): string[] => {
    const rows = changes.filter((change) => change.kind === kind);
    const isStamp = ({ name }: Column): boolean =>
      rows.length > 0 && rows.every(({ after }) => now.includes(after?.[name] ?? null));
    return [...new Set([...generated[kind], ...columns.filter(isStamp).map(({ name }) => name)])];
  };
  return { insert: stamped("insert"), update: stamped("update") };
}

/** One row as JSON text. */
export function rowJson(fields: string[]): string {
  return `(select row_to_json(${own("r")}.*)::text from (select ${fields.join(", ")}) ${own("r")})`;
}

function captureText(plan: WritePlan, maxRows: number): string {
  const { statement, kind, table, alias, columns, assigned, sets } = plan;
  const field = (column: string): string => `${alias}.${quoteName(column)}`;
  const image = rowJson(columns.map(({ name }) => field(name)));
  const lossy = columns.filter((it) => !isExactInJson(it) && (kind === "delete" || assigned.update.includes(it.name)));
  const exact = lossy.length > 0 ? rowJson(lossy.map(({ name }) => `${field(name)}::text`)) : "null::text";
  const asked: string[] = [];
  let alsoReturned = "";
  for (const [at, { column, expression, reads }] of sets.entries()) {
    const value = `(${expression}\n)::${columns.find(({ name }) => name === column)?.type}`;
    if (reads) alsoReturned += `${value} as ${own(`set${at}`)}, `;
    asked.push(`${reads ? own(`set${at}`) : value} as ${quoteName(column)}`);
  }

  const key = table.key.map(({ column }, at) => ({ field: field(column), old: own(`old${at}`), as: own(`key${at}`) }));
  const movesKey = kind === "update" && table.key.some(({ column }) => assigned.update.includes(column));
  // A row whose key changes is joined to itself, so that its old key is returned.
  const write = movesKey
    ? withJoin(
        statement,
        `(select ${key.map((it) => `${it.field} as ${it.old}`).join(", ")} from ${table.relation} ${alias}) ${own("keys")}`,
        key.map((it) => `${it.field} = ${it.old}`).join(" and "),
      )
    : statement.text;
  const { returningClause } = statement.node;
  return `with ${own("changed")} as (\n${write}\n${returningClause ? "," : "returning"} ${alsoReturned}${image} as ${own("row")},
      ${key.map((it) => `${movesKey ? it.old : it.field} as ${it.as}`).join(", ")})
    select (select count(*) from ${own("changed")})::int as total, ${own("row")} as row, ${own("old")} as old,
      ${own("asked")} as asked, ${own("exact")} as exact,
      ${returningClause ? `row_to_json(${own("changed")}.*)::text` : "null"} as returned
    from ${own("changed")} left join lateral (
      select ${image} as ${own("old")}, ${asked.length > 0 ? rowJson(asked) : "null"} as ${own("asked")}, ${exact} as ${own("exact")}
      from ${table.relation} ${alias} where ${key.map((it) => `${it.field} = ${it.as}`).join(" and ")} offset 0
    ) ${own("before")} on true limit ${maxRows + 1}`;
}

function changeOf({ kind, table }: WritePlan, row: JsonObject, old: JsonObject | null): RowChange {
  if (kind === "update" && old === null)
    throw new StatementRefused(`A trigger changes the key of ${table.name}, so its rows cannot be followed.`);
  const key = Object.fromEntries(table.key.map(({ column }) => [column, (old ?? row)[column] ?? null]));
  if (kind === "delete") return { table: table.name, kind, key, before: row, after: null };
  return { table: table.name, kind: old === null ? "insert" : "update", key, before: old, after: row };
}

/** The expressions whose value for this row is known. */
function knownSets({ sets }: WritePlan, { before, after }: RowChange): WritePlan["sets"] {
  return sets.filter(({ reads = [] }) => reads.every((column) => holds(after, column, before?.[column] ?? null)));
}

/** The columns that are as they were, either as the statement asked or because a trigger refused it. */
function maybeKept(plan: WritePlan, change: RowChange): string[] {
  if (!plan.target.hasBeforeTrigger || change.kind !== "update") return [];
  const known = [...knownSets(plan, change), ...plan.table.key].map(({ column }) => column);
  return plan.assigned.update.filter(
    (it) => !known.includes(it) && holds(change.after, it, change.before?.[it] ?? null),
  );
}

/** The values that the statement asked for, and the row does not have. */
function unmetValues(plan: WritePlan, change: RowChange, asked: JsonObject | null): [string, Json][] {
  if (asked === null) return [];
  return knownSets(plan, change)
    .map(({ column }): [string, Json] => [column, asked[column] ?? null])
    .filter(([column, value]) => !holds(change.after, column, value));
}

function holds(row: JsonObject | null, column: string, value: Json): boolean {
  return canonical(row?.[column] ?? null) === canonical(value);
}

function isExactInJson({ category, typeName }: Column): boolean {
  return "BSED".includes(category) || EXACT_IN_JSON.includes(typeName);
}

function withoutOwn(row: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(row).filter(([name]) => !name.startsWith(OWN_NAME)));
}
