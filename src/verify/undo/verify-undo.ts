import type { Json } from "../../base/json.js";
import type { Evaluated } from "../../expr/types.js";
import type { Evidence } from "../../model/evidence.js";
import type { Finding } from "../../model/receipt.js";
import { type Difference, differences, isReordering } from "../compare.js";
import { idOf, itemsOf, listChange } from "../items.js";
import { covered, overlaps } from "../paths.js";
import type { Verification } from "../verify-write.js";
import type { Footprint } from "./footprint.js";
import type { Reading } from "./plan.js";

interface Restored {
  /** What is not as it was before the write. */
  failures: Omit<Finding, "kind">[];
  /** What the undo changed besides. */
  others: Difference[];
}

/** Adds, to what the undoing tool's own checks found, whether the write's records are as they were before it. */
export function verifyUndo(own: Verification, read: Evaluated<Reading[]>): Verification {
  if ("error" in read) return { ...own, error: own.error ?? read.error, effectSeen: false, effectAbsent: false };
  const results = own.evidence.map((planned) => {
    const reading = read.value.find(({ footprint }) => footprint.index === planned.restores);
    return reading ? compare(planned, reading) : { evidence: planned };
  });
  const seen = results.filter((result) => "holds" in result);
  if (seen.length === 0) return own;
  const isNew = (finding: Finding): boolean =>
    !own.findings.some(({ record, path }) => record === finding.record && path === finding.path);
  const holds = seen.every((each) => each.holds);
  return {
    ...own,
    evidence: results.map(({ evidence }) => evidence),
    checksRead: own.checksRead + seen.length,
    findings: [...own.findings, ...seen.flatMap(({ evidence }) => evidence.findings).filter(isNew)],
    otherChanges: [...new Set([...own.otherChanges, ...seen.flatMap(({ otherChanges }) => otherChanges)])],
    effectSeen: own.error === undefined && holds && !own.effectAbsent,
    effectAbsent: own.error === undefined && (own.effectAbsent || !holds),
    metBefore: false,
    moved: own.moved || seen.some(({ moved }) => moved),
  };
}

function compare(planned: Evidence, { footprint, now }: Reading) {
  const { record, before = null } = planned;
  const { mayChange } = footprint.check;
  const changed = differences(before, now).map(({ path }) => path);
  const { failures, others } = (footprint.added.length > 0 ? restoredItems : restoredFields)(footprint, before, now);
  const kind = changed.length === 0 ? "missing_effect" : "wrong_value";
  const extras = (mayChange ? others : []).map(({ path, before: expected = null, after: actual = null }): Finding => {
    return { kind: "extra_effect", record, path, expected, actual };
  });
  const findings = [...failures.map((failure): Finding => ({ kind, record, ...failure })), ...extras];
  return {
    evidence: { ...planned, after: now, changed, findings },
    holds: failures.length === 0,
    moved: changed.some((path) => !covered(mayChange, path)),
    otherChanges: mayChange ? [] : others.map(({ path }) => path),
  };
}

function restoredFields({ evidence, fields, incidental, check }: Footprint, beforeUndo: Json, now: Json): Restored {
  const own = fields.map(({ path }) => path);
  const left = differences(evidence.before ?? null, now).filter((each) => !isReordering(each, evidence));
  const isBack = (path: string): boolean =>
    incidental.some((each) => each.path === path) && !left.some((each) => each.path === path);
  return {
    failures: left
      .filter(({ path }) => overlaps(own, path) && (own.includes(path) || !covered(check.mayChange, path)))
      .map(({ path, before = null, after = null }) => ({ path, expected: before, actual: after })),
    others: differences(beforeUndo, now).filter(
      ({ path }) => !overlaps(own, path) && !covered(check.mayChange, path) && !isBack(path),
    ),
  };
}

function restoredItems({ added, check: { key } }: Footprint, beforeUndo: Json, now: Json): Restored {
  const { removed } = listChange(itemsOf(beforeUndo) ?? [], itemsOf(now) ?? [], key);
  // Paired one to one, so that of two identical items each has to go.
  const { removed: stayed, added: strangers } = listChange(added, removed, key);
  const nameOf = (item: Json): string => idOf(item, key) ?? "";
  return {
    failures: stayed.map((item) => ({ path: nameOf(item), message: "the item that was added is still there" })),
    others: strangers.map((item) => ({ path: nameOf(item), before: item })),
  };
}
