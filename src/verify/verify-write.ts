import { extended } from "../base/extended.js";
import { isObject } from "../base/json.js";
import type { ToolEntry } from "../config/rulebook.js";
import type { Context, Evaluated, Names } from "../expr/types.js";
import type { Evidence } from "../model/evidence.js";
import type { Finding } from "../model/receipt.js";
import { isBookkeeping } from "./bookkeeping.js";
import { type Difference, differences, isReordering } from "./compare.js";
import { type Observed, checkAdds, checkExpect, checkGone, checkRequire, type AssertionResult } from "./forms.js";
import { asideAfter, describeAsides } from "./guess/aside.js";
import { weighGone } from "./guess/gone.js";
import { unshownArguments } from "./guess/unshown.js";
import { weighAdds, type Weighed, weighExpect } from "./guess/weigh.js";
import { itemsOf } from "./items.js";
import { covered, overlaps } from "./paths.js";
import { expectedFields } from "./plan.js";
import { expectation, readRecord, rendersLate } from "./reading.js";
import { understood } from "./record-shape.js";
import { gather, ifApplies, instances, intendsChange, type Scope, scopeOf, uses, withVars } from "./scope.js";
import { keepMarks } from "./supersede.js";
import { uncheckedArguments } from "./unchecked.js";

export interface Verification {
  evidence: Evidence[];
  /** Something could not be read or evaluated. */
  error?: string;
  /** How many checks were read back. */
  checksRead: number;
  findings: Finding[];
  /** Values that a guessed check found stored differently, by tidying or by mistake. */
  doubts: Finding[];
  /** Why checks said nothing of the write. */
  asides: string[];
  otherChanges: string[];
  /** Those of them that any write causes, such as to `updated_at`. */
  bookkeeping: string[];
  /** Arguments that none of those checks read. Empty if no check of an intended change was read. */
  unchecked: string[];
  /** At least one check of an intended change was read and all such hold, extra effects aside. Never with an error. */
  effectSeen: boolean;
  /** Some check would show the effect if it were there, and does not. Never with an error. */
  effectAbsent: boolean;
  /** All of those already held beforehand. */
  metBefore: boolean;
  /** Something changed that this write could account for. */
  moved: boolean;
  /** What the database says of a SQL write's transaction, once that has ended. */
  committed?: boolean;
}

interface CheckResult {
  evidence: Evidence;
  error?: string;
  /** What the check was evaluated in, if all of it was. */
  scope?: Scope;
  weighed?: Weighed;
  /** Absent if the check was skipped or could not be read. `holds` is absent if it says nothing of the effect. */
  seen?: { findings: Finding[]; otherChanges: Difference[]; moved: boolean; holds?: boolean; effectAbsent: boolean };
}

/**
 * The "after" read. `context.vars.result` is absent unless the upstream accepted the write, and what needs it is then
 * skipped. `planned` may be the evidence of an earlier verification.
 */
export function verifyWrite(entry: ToolEntry, names: Names, context: Context, planned: Evidence[]): Verification {
  const all = planned.flatMap((evidence): CheckResult[] =>
    evidence.restores === undefined
      ? verifyPlanned(scopeOf(entry, names, context, evidence), evidence)
      : [{ evidence }],
  );
  const seen = all.flatMap((result) => result.seen ?? []);
  const effects = all.filter((result) => result.seen?.holds !== undefined);
  const others = seen.flatMap(({ otherChanges }) => otherChanges);
  const error = all.find((result) => result.error !== undefined)?.error;
  const doubts = all.flatMap(({ weighed, evidence: { record } }) =>
    (weighed?.doubts ?? []).map((doubt): Finding => ({ kind: "wrong_value", record, ...doubt })),
  );
  return {
    doubts,
    asides: effects.length > 0 ? [] : describeAsides(entry, new Map(all.flatMap(asideOf))),
    evidence: all.map(({ evidence }) => evidence),
    ...(error !== undefined && { error }),
    checksRead: seen.length,
    findings: seen.flatMap(({ findings }) => findings),
    otherChanges: [...new Set(others.map(({ path }) => path))],
    bookkeeping: others.filter(isBookkeeping).map(({ path }) => path),
    unchecked: effects.length > 0 ? uncheckedIn(entry, names, context, all) : [],
    effectSeen:
      error === undefined && doubts.length === 0 && effects.length > 0 && effects.every((result) => result.seen?.holds),
    effectAbsent: error === undefined && seen.some(({ effectAbsent }) => effectAbsent),
    metBefore: effects.length > 0 && effects.every(({ evidence }) => evidence.metBefore),
    moved: seen.some(({ moved }) => moved),
  };
}

function asideOf({ evidence, weighed }: CheckResult): [check: number, why: string][] {
  const why = evidence.aside ?? weighed?.aside ?? (weighed?.doubts.length ? "" : undefined);
  return why === undefined ? [] : [[evidence.check, why]];
}

function uncheckedIn(entry: ToolEntry, names: Names, context: Context, all: CheckResult[]): string[] {
  const scopes = all.flatMap(({ scope }) => scope ?? []);
  const guessed = all.flatMap(({ scope, weighed }) => (scope && weighed ? [{ scope, unshown: weighed.unshown }] : []));
  return [...new Set([...uncheckedArguments(entry, names, context, scopes), ...unshownArguments(entry, guessed)])];
}

function verifyPlanned(scope: Scope, evidence: Evidence): CheckResult[] {
  if (evidence.aside !== undefined) return [{ evidence }];
  if (evidence.usesResult && !("result" in scope.context.vars)) return [{ evidence }];
  const scopes = expandWithResult(scope, evidence);
  if ("error" in scopes) return [{ evidence, error: scopes.error }];
  return scopes.value.map((each) => {
    const { item } = each.context.vars;
    const planned = item === undefined ? evidence : { ...evidence, item };
    const result = verifyCheck(each, planned);
    if ("value" in result) return result.value;
    const aside = asideAfter(each.check, result.error);
    return { evidence: planned, ...(aside ? { weighed: { doubts: [], unshown: [], aside } } : result) };
  });
}

/** The `for_each` and `when` that had to wait for the result. */
function expandWithResult(scope: Scope, evidence: Evidence): Evaluated<Scope[]> {
  if (scope.check.forEach && evidence.item === undefined) return instances(scope);
  return uses(scope, "result", scope.check.when) ? ifApplies(scope) : { value: [scope] };
}

function verifyCheck(unread: Scope, planned: Evidence): Evaluated<CheckResult> {
  const read = readRecord(unread);
  if ("error" in read) return read;
  const { record, part, value: after } = read.value;
  const { before } = planned;
  const scope = withVars(unread, { before, after });
  const { check } = scope;
  const changes = before === undefined ? [] : differences(before, after).filter((each) => !isReordering(each, planned));
  const evidence = extended(planned, { record, part, after, changed: changes.map(({ path }) => path) });
  // A guess finds out for itself whether a record that it has not seen yet shows anything.
  const mayBeAnything = check.guess !== undefined && !isObject(before);
  const readable = mayBeAnything ? { value: after } : understood(scope, evidence, after);
  if ("error" in readable) return readable;
  const unlisted = changes.filter(({ path }) => !covered(check.mayChange, path));

  if (!("result" in scope.context.vars) && uses(scope, "result", check.expect, check.adds, check.require)) {
    const moved = unlisted.length > 0;
    const effectAbsent = before !== undefined && !moved;
    return { value: { evidence, seen: { findings: [], otherChanges: [], moved, effectAbsent } } };
  }
  const late = before === undefined || rendersLate(scope) ? expectation(scope) : { value: {} };
  if ("error" in late) return late;
  Object.assign(evidence, late.value);
  const comparable = "expected" in late.value && !mayBeAnything ? understood(scope, evidence, after) : readable;
  if ("error" in comparable) return comparable;
  const observed = { before, after, changes, leniency: evidence };
  const weigh = check.adds ? weighAdds : weighExpect;
  const weighed =
    check.guess && evidence.expected !== undefined
      ? weigh(scope, evidence.expected, observed)
      : check.guess && check.gone
        ? weighGone(observed)
        : undefined;
  if (weighed && !weighed.assertion) {
    const seen = { findings: [], otherChanges: [], moved: unlisted.length > 0, effectAbsent: false };
    return { value: { evidence, seen, weighed } };
  }
  if (weighed) evidence.metBefore = weighed.metBefore ?? false;
  const evaluated = evaluateAssertions(scope, weighed ? { ...evidence, expected: undefined } : evidence, observed);
  if ("error" in evaluated) return evaluated;
  const assertions = [...(weighed?.assertion ? [weighed.assertion] : []), ...evaluated.value];

  const intended = assertions.flatMap((assertion) => assertion.intended);
  const others = [
    ...unlisted.filter(({ path }) => !overlaps(intended, path)),
    ...assertions.flatMap((assertion) => assertion.others ?? []),
  ];
  const strict = check.mayChange !== undefined || !intendsChange(check);
  const extras = [
    ...assertions.flatMap((assertion) => assertion.surplus ?? []),
    ...(strict ? others : []).map((other) => ({
      path: other.path,
      expected: other.before ?? null,
      actual: other.after ?? null,
    })),
  ];
  const failures = assertions.flatMap((assertion) => assertion.failures);
  const untouched = before === undefined ? itemsOf(after)?.length === 0 : changes.length === 0;
  const findings = [
    ...failures.map((failure): Finding => ({ kind: untouched ? "missing_effect" : "wrong_value", record, ...failure })),
    ...extras.map((extra): Finding => ({ kind: "extra_effect", record, ...extra })),
  ];
  const lasting = assertions.flatMap((assertion) => assertion.lasting);
  const seen = {
    findings,
    otherChanges: strict ? [] : others,
    moved: extras.length > 0 || assertions.some((assertion) => assertion.moved || (before === undefined && !untouched)),
    // A record that never existed was not deleted.
    effectAbsent: failures.length > 0 || (Boolean(check.gone) && before === null),
    ...(assertions.length > 0 && { holds: failures.length === 0 }),
  };
  return { value: { evidence: keepMarks(planned, extended(evidence, { findings, lasting })), scope, seen, weighed } };
}

/** One result for each assertion that the check has. An `expect` that ended up empty has none. */
function evaluateAssertions(scope: Scope, evidence: Evidence, observed: Observed): Evaluated<AssertionResult[]> {
  const { check } = scope;
  const { expected, deltas = [] } = evidence;
  const assertions: Evaluated<AssertionResult>[] = [];
  if (expected !== undefined && expectedFields(evidence).length > 0) {
    assertions.push({ value: checkExpect(expected, deltas, observed) });
  }
  if (expected !== undefined && check.adds) assertions.push(checkAdds(scope, expected, observed));
  if (check.gone) assertions.push({ value: checkGone(scope, observed) });
  if (check.require) assertions.push(checkRequire(scope, check.require, observed));
  return gather(assertions.map((assertion) => ("error" in assertion ? assertion : { value: [assertion.value] })));
}
