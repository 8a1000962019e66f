import { canonical, isObject, type Json, type JsonObject } from "../base/json.js";
import type { Evidence, Postcondition } from "../model/evidence.js";
import type { Finding } from "../model/receipt.js";
import type { RowChange, RowTable, Trial } from "../model/rows.js";
import { field, join } from "./paths.js";
import { isLive, lapse } from "./postconditions.js";
import { keepMarks } from "./supersede.js";
import type { Verification } from "./verify-write.js";

// A statement's rows as evidence. Both sides of each comparison were written by PostgreSQL, so it is exact.

/** A call lists no more findings than this. Each row's evidence still has its own. */
const MAX_FINDINGS = 100;

/** `key` finds the row afterwards. `vacated` marks the old key of a row whose key has changed. */
export type RowItem = { key: JsonObject; exact?: JsonObject; vacated?: true; doubted?: string[] };

export const rowItem = ({ item }: Evidence): RowItem => item as RowItem;

export function rowRecord(upstream: string, table: string, key: JsonObject): string {
  return `${upstream}.row(${[table, ...Object.values(key)].map(canonical).join(", ")})`;
}

export function keyOf(table: RowTable, row: JsonObject): JsonObject {
  const columns = table.key.map(({ column }) => column);
  return only(row, columns);
}

export function only(row: JsonObject, columns: readonly string[]): JsonObject {
  return Object.fromEntries(columns.map((column) => [column, field(row, column) ?? null]));
}

export function changedColumns(before: JsonObject, after: JsonObject): string[] {
  return Object.keys(after).filter((column) => differs(field(before, column), after[column]));
}

function differs(a: Json | undefined, b: Json | undefined): boolean {
  return a !== b && canonical(a ?? null) !== canonical(b ?? null);
}

/** What each row of a statement should be once it is committed. */
export function rowEvidence(upstream: string, trial: Trial): Evidence[] {
  const { table, changes, assigned, generated, deltas, overridden, doubted, exact } = trial;
  const blank = (item: RowItem, before: RowChange["before"]): Evidence => ({
    check: 0,
    ofRow: true,
    item,
    usesResult: false,
    record: rowRecord(upstream, table.name, item.key),
    part: "",
    lookups: [],
    before,
    findings: [],
    changed: [],
    lasting: [],
  });
  const keyColumns = table.key.map(({ column }) => column);
  const rows = changes.map(({ key, before, after }, index): Evidence => {
    const old = exact[index] && { exact: exact[index] };
    if (after === null) return blank({ key, ...old }, before);
    const asked = before ? assigned.update : [...keyColumns, ...assigned.insert];
    const expected = { ...only(after, asked), ...overridden[index] };
    const addsUp = before ? deltas.length > 0 : keyColumns.some((column) => generated.insert.includes(column));
    return Object.assign(
      blank({ key: keyOf(table, after), ...old, ...(doubted[index] && { doubted: doubted[index] }) }, before),
      {
        expected,
        metBefore: before !== null && changedColumns(before, expected).length === 0,
        ...(before && deltas.length > 0 && { deltas }),
        ...(addsUp && { cumulative: true as const }),
      },
    );
  });
  if (!keyColumns.some((column) => assigned.update.includes(column))) return rows;
  const taken = new Set(rows.map(({ record }) => record));
  const oldKeys = changes.flatMap(({ key, before }) => (before ? [blank({ key, vacated: true }, before)] : []));
  return [...rows, ...oldKeys.filter(({ record }) => !taken.has(record))];
}

/** `read` has the row of each piece of evidence, in order. */
export function verifyRows(planned: Evidence[], read: (JsonObject | null)[]): Verification {
  const others = new Set<string>();
  const evidence = planned.map((each, index) => {
    const { before = null, expected, deltas = [] } = each;
    const after = read[index] ?? null;
    const columns = isObject(before) && after ? changedColumns(before, after) : [];
    const changed = (before === null) === (after === null) ? columns.map((column) => join("", column)) : [""];
    for (const column of columns) if (field(expected, column) === undefined) others.add(column);
    const lasting: Postcondition[] = isObject(expected)
      ? Object.entries(expected)
          .filter(([column]) => !deltas.includes(column))
          .map(([column, value]) => ({ kind: "field", path: join("", column), value }))
      : [{ kind: "gone" }];
    return keepMarks(each, { ...each, after, changed, lasting, findings: findingsOf(each, after, changed) });
  });
  const findings = evidence.flatMap((each) => each.findings).slice(0, MAX_FINDINGS);
  const doubted = new Set(evidence.flatMap((each) => rowItem(each).doubted ?? []));
  return {
    evidence,
    checksRead: evidence.length,
    findings,
    otherChanges: [...others],
    // They are the work of the table's own triggers, which the rehearsal showed or counted.
    bookkeeping: [...others],
    unchecked: [],
    doubts: [],
    asides:
      doubted.size > 0
        ? [`A trigger may have kept the old value of ${[...doubted].join(", ")}. Read the rows to be sure.`]
        : [],
    effectSeen: findings.length === 0,
    effectAbsent: findings.length > 0,
    metBefore: evidence.every((each) => each.metBefore),
    moved: evidence.some(({ changed }) => changed.length > 0),
  };
}

function findingsOf({ record, expected }: Evidence, after: JsonObject | null, changed: string[]): Finding[] {
  const kind = changed.length === 0 ? "missing_effect" : "wrong_value";
  if (!isObject(expected))
    return after ? [{ kind, record, path: "", expected: null, actual: after, message: "it still exists" }] : [];
  if (after === null) return [{ kind, record, path: "", expected, actual: null, message: "the row does not exist" }];
  return changedColumns(after, expected).map((column) => ({
    kind,
    record,
    path: join("", column),
    expected: expected[column] ?? null,
    actual: after[column] ?? null,
  }));
}

/** What has not lasted of rows that were read back earlier. */
export function rowLapses(evidence: Evidence[], read: (JsonObject | null)[]): Finding[] {
  const lapses = evidence.flatMap((each, index): Finding[] => {
    const row = read[index] ?? null;
    const found = each.lasting.filter(isLive).flatMap((lasting) => lapse(lasting, row, each) ?? []);
    const kind = found.length > 0 && differs(each.before, row) ? "wrong_value" : "missing_effect";
    return found.map((finding) => ({ kind, record: each.record, ...finding }));
  });
  return lapses.slice(0, MAX_FINDINGS);
}
