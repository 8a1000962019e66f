import { canonical, isObject, type Json, type JsonObject } from "../../base/json.js";
import type { Evidence } from "../../model/evidence.js";
import type { Finding } from "../../model/receipt.js";
import type { Rehearsal, RowChange } from "../../model/rows.js";
import { field, join } from "../paths.js";
import { changedColumns, keyOf, only, rowItem } from "../rows.js";

const MAX_FINDINGS = 100;

/** What a statement left in one row, and what was there before. Of an update, both have only the columns to restore. */
export type RowFootprint = { evidence: Evidence; left: JsonObject | null; before: JsonObject | null };

export function kindOf({ left, before }: RowFootprint): RowChange["kind"] {
  return before === null ? "insert" : left === null ? "delete" : "update";
}

/** One for each row that the statement changed. */
export function rowFootprints({ table }: Rehearsal, all: Evidence[]): RowFootprint[] {
  const rows = all
    .filter((evidence) => !rowItem(evidence).vacated)
    .map((evidence) => {
      const [before, asked, after] = [evidence.before, evidence.expected, evidence.after].map(rowOrNull);
      return { evidence, before: before ?? null, asked: asked ?? null, after: after ?? asked ?? null };
    });
  const stored = table.columns.filter(({ computed }) => !computed).map(({ name }) => name);
  // JSON hides some changes, such as from a JSON null to NULL, so a column that has an exact value is always restored.
  const changed = new Set(
    rows.flatMap(({ evidence, before, asked }) =>
      before && asked ? [...changedColumns(before, asked), ...Object.keys(rowItem(evidence).exact ?? {})] : [],
    ),
  );
  return rows.flatMap(({ evidence, before, asked, after }): RowFootprint[] => {
    if (!asked) return [{ evidence, left: null, before: before && only(before, stored) }];
    if (!before) return [{ evidence, left: { ...after, ...asked }, before: null }];
    if (!after || changedColumns(before, only(after, [...changed])).length === 0) return [];
    // Where a trigger kept the old value, that is what the write left.
    const kept = [...changed].filter((column) => changedColumns(before, only(after, [column])).length === 0);
    return [
      { evidence, left: { ...only(asked, [...changed]), ...only(before, kept) }, before: only(before, [...changed]) },
    ];
  });
}

function rowOrNull(value: Json | undefined): JsonObject | null {
  return isObject(value) ? value : null;
}

/**
 * Where rows are no longer as the write left them. `takenBack` is the evidence, in order, of later writes that have been
 * undone and of their undos: what those did, such as moving a timestamp, is nobody else's change.
 */
export function rowConflicts(
  footprints: RowFootprint[],
  read: (JsonObject | null)[],
  takenBack: Evidence[],
): Finding[] {
  const stepsOf = new Map<string | undefined, Evidence[]>();
  for (const step of takenBack) stepsOf.set(step.record, [...(stepsOf.get(step.record) ?? []), step]);
  const conflicts = footprints.flatMap(({ evidence: { record }, left }, index): Finding[] => {
    const now = read[index] ?? null;
    const isExplained = (pick: (row: Json | undefined) => Json): boolean => {
      let value = canonical(pick(left));
      for (const { before, after } of stepsOf.get(record) ?? [])
        if (canonical(pick(before)) === value) value = canonical(pick(after));
      return value === canonical(pick(now));
    };
    if (!left || !now) {
      const message = now ? "a row with its key exists again" : "the row no longer exists";
      return isExplained(isObject)
        ? []
        : [{ kind: "wrong_value", record, path: "", expected: left, actual: now, message }];
    }
    return changedColumns(now, left)
      .filter((column) => !isExplained((row) => field(row, column) ?? null))
      .map((column) => ({
        kind: "wrong_value",
        record,
        path: join("", column),
        expected: left[column],
        actual: now[column],
      }));
  });
  return conflicts.slice(0, MAX_FINDINGS);
}

/** Why the rehearsal of an undo is not exactly the inverse of its write, if it is not. */
export function whyNotInverse(footprints: RowFootprint[], undo: Rehearsal, changes: RowChange[]): string | undefined {
  const touched = Object.keys(undo.sideEffects);
  if (touched.length > 0) return `Undoing it would also change ${touched.join(", ")}, by cascades or triggers.`;
  const byKey = new Map(changes.map((change) => [canonical(change.key), change]));
  const isRestored = ({ evidence, before }: RowFootprint): boolean => {
    const { kind, after } = byKey.get(canonical(keyOf(undo.table, rowItem(evidence).key))) ?? {};
    if (kind === undefined || kind === "delete" || !before || !after) return kind === "delete" && !before;
    return changedColumns(after, before).every((column) => undo.generated[kind].includes(column));
  };
  return changes.length === footprints.length && footprints.every(isRestored)
    ? undefined
    : "A trigger would keep its rows from being restored as they were.";
}
