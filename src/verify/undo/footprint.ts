import { isObject, type Json } from "../../base/json.js";
import type { Check, ToolEntry } from "../../config/rulebook.js";
import type { Names } from "../../expr/types.js";
import type { Call } from "../../model/call.js";
import type { Evidence } from "../../model/evidence.js";
import { type Difference, differences, isReordering, matches } from "../compare.js";
import { idOf, isItem, itemsOf, listChange } from "../items.js";
import { covered, overlaps } from "../paths.js";
import { expectedFields } from "../plan.js";
import { intendsChange, requiredFields } from "../scope.js";

/** What a write left in one record. A record that it created or deleted is one field, with the path "". */
export interface Footprint {
  /** Its place in the write's evidence. */
  index: number;
  evidence: Evidence;
  check: Check;
  /** The fields that it was asked to change, or is known to have changed wrongly. An undo has to restore these. */
  fields: Difference[];
  /** What else changed while it ran, `may_change` included. */
  incidental: Difference[];
  /** The items that it added to a list. */
  added: Json[];
}

export type Write = Pick<Call, "args" | "evidence" | "findings">;

/** One for each record that the write changed. */
export function footprintsOf(entry: ToolEntry, names: Names, write: Write): Footprint[] {
  return write.evidence.flatMap((evidence, index) => {
    const check = entry.checks[evidence.check];
    if (!check || evidence.after === undefined) return [];
    if (evidence.before === undefined && !intendsChange(check)) return [];
    const footprint = check.adds
      ? { fields: [], incidental: [], added: addedItems(check, evidence) }
      : { ...changedFields(check, names, evidence, write), added: [] };
    return footprint.fields.length + footprint.added.length > 0 ? [{ index, evidence, check, ...footprint }] : [];
  });
}

export const EXISTED_ALREADY =
  "Its reply names a record that was there before it, so the write did not create that record.";

/**
 * A record that is found by the reply's id has no "before", and so looks new. A create that answers with an existing
 * record gives itself away in its list, which had that id and has gained nothing.
 */
export function namesExistingRecord(entry: ToolEntry, all: readonly Evidence[], footprints: Footprint[]): boolean {
  const unread = footprints.filter(({ evidence, check }) => evidence.before === undefined && !check.adds);
  return all.some(({ check: index, before }) => {
    const check = entry.checks[index];
    if (!check?.adds || footprints.some((each) => each.check === check)) return false;
    const had = itemsOf(before) ?? [];
    return unread.some(({ evidence }) => {
      const id = idOf(evidence.after ?? null, check.key);
      return id !== undefined && had.some((item) => idOf(item, check.key) === id);
    });
  });
}

function addedItems({ key }: Check, evidence: Evidence): Json[] {
  const { before, after, expected = null, lasting } = evidence;
  const { added } = listChange(itemsOf(before) ?? [], itemsOf(after) ?? [], key);
  return added.filter(
    (item) => matches(expected, item, evidence) || lasting.some((each) => each.kind === "item" && isItem(each, item)),
  );
}

function changedFields(
  check: Check,
  names: Names,
  evidence: Evidence,
  { args, findings }: Write,
): Pick<Footprint, "fields" | "incidental"> {
  const expected = expectedFields(evidence);
  const wrong = findings.filter(({ record }) => record === evidence.record).map(({ path }) => path);
  const required = requiredFields({ check, names });
  const isOwn = ({ path }: Difference): boolean =>
    path === "" ||
    overlaps(expected, path) ||
    (!covered(check.mayChange, path) &&
      (overlaps([...required, ...wrong], path) || hasKey(args, path.split(".").at(-1) ?? "")));
  const changes = differences(evidence.before ?? null, evidence.after).filter((each) => !isReordering(each, evidence));
  return {
    fields: changes.filter(isOwn),
    incidental: changes.filter((change) => !isOwn(change) && !overlaps(evidence.drifted ?? [], change.path)),
  };
}

function hasKey(value: Json, key: string): boolean {
  return isObject(value) && (Object.hasOwn(value, key) || Object.values(value).some((inner) => hasKey(inner, key)));
}

/** A later read of a write's records, with the fields that are no longer as the first read found them. */
export function withDrift(earlier: Evidence[], later: Evidence[]): Evidence[] {
  return later.map((each, index) => {
    const { after, drifted = [] } = earlier[index] ?? {};
    const moved = after === undefined ? [""] : differences(after, each.after).map(({ path }) => path);
    return moved.length > 0 ? { ...each, drifted: [...new Set([...drifted, ...moved])] } : each;
  });
}
