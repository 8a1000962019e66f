import type { Json } from "../../base/json.js";
import type { Evidence } from "../../model/evidence.js";
import type { Finding } from "../../model/receipt.js";
import { isBookkeeping } from "../bookkeeping.js";
import { type Difference, differences, isReordering, same } from "../compare.js";
import { idOf, itemsOf, listChange } from "../items.js";
import { covered, join, overlaps, valueAt } from "../paths.js";
import type { Footprint } from "./footprint.js";

type Conflict = Pick<Finding, "path" | "expected" | "actual" | "message">;

/**
 * Where a record is no longer as the write left it. `takenBack` is the evidence, in order, of later writes that have
 * been undone and of their undos: what those did, such as moving a timestamp, is nobody else's change. A field
 * that the write set must be as it left it all the same, but for the writes that a preview takes as `undoneFirst`.
 */
export function conflictsOf(
  footprint: Footprint,
  now: Json,
  takenBack: readonly Evidence[],
  undoneFirst: readonly Evidence[] = [],
): Finding[] {
  const set = footprint.fields.flatMap(({ path }) => path || []);
  const { record, part } = footprint.evidence;
  const { key } = footprint.check;
  const changedSince = (left: Json, current: Json): Conflict[] => {
    const id = idOf(left, key);
    const stepsFor = (path: string): Evidence[] =>
      (overlaps(set, path) ? undoneFirst : takenBack).filter(
        (each) =>
          (each.record === record && each.part === part) || (id !== undefined && idOf(each.before ?? null, key) === id),
      );
    return differences(left, current)
      .filter((each) => !isReordering(each, footprint.evidence))
      .map(({ path, before = null, after = null }) => ({ path, expected: before, actual: after }))
      .filter(({ path, expected, actual }) => !same(follow(stepsFor(path), path, expected), actual));
  };
  const conflicts =
    footprint.added.length > 0
      ? itemConflicts(footprint, now, changedSince)
      : fieldConflicts(footprint, changedSince(footprint.evidence.after ?? null, now));
  return conflicts.map((conflict) => ({ kind: "wrong_value", record, ...conflict }));
}

function fieldConflicts({ fields, incidental, check }: Footprint, changes: Conflict[]): Conflict[] {
  // A draft has no `may_change`, and a write to any neighbouring record can move this one's `updated_at`.
  const mayChange = (change: Difference): boolean =>
    covered(check.mayChange, change.path) || (check.guess !== undefined && isBookkeeping(change));
  const watched = [...fields, ...incidental.filter((change) => !mayChange(change))];
  const paths = watched.map(({ path }) => path);
  return changes.filter(({ path }) => overlaps(paths, path));
}

function itemConflicts(
  { added, check, evidence }: Footprint,
  now: Json,
  changedSince: (left: Json, current: Json) => Conflict[],
): Conflict[] {
  const items = itemsOf(now) ?? [];
  const { removed } = listChange(itemsOf(evidence.after) ?? [], items, check.key);
  return added.flatMap((item) => {
    const id = idOf(item, check.key);
    if (removed.some((each) => same(each, item)))
      return [{ path: id ?? "", expected: item, message: "the item that was added is no longer there as it was" }];
    const current = id === undefined ? undefined : items.find((each) => idOf(each, check.key) === id);
    if (id === undefined || current === undefined) return [];
    return changedSince(item, current).map((change) => ({ ...change, path: join(id, change.path) }));
  });
}

/** What a field comes to through those of `steps` that found it as the one before had left it. */
function follow(steps: readonly Evidence[], path: string, first: Json): Json {
  let value = first;
  for (const { before = null, after } of steps) {
    if (after !== undefined && same(valueAt(before, path) ?? null, value)) value = valueAt(after, path) ?? null;
  }
  return value;
}
