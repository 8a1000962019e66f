import { extended } from "../base/extended.js";
import type { ToolEntry } from "../config/rulebook.js";
import type { Context, Evaluated, Names } from "../expr/types.js";
import type { Evidence } from "../model/evidence.js";
import type { Finding } from "../model/receipt.js";
import { differences } from "./compare.js";
import { type Observed, ruleAdds, ruleExpect, ruleGone, ruleRequire, type Ruling } from "./forms.js";
import { itemsOf } from "./items.js";
import { covered, overlaps } from "./paths.js";
import { expectedFields } from "./plan.js";
import { expectation, readRecord, rendersLate } from "./reading.js";
import { gather, ifApplies, instances, intendsChange, type Scope, scopeOf, uses, withVars } from "./scope.js";
import { keepMarks } from "./supersede.js";

export interface Verification {
  evidence: Evidence[];
  /** Something could not be read or evaluated. */
  error?: string;
  /** How many checks were read back. */
  judged: number;
  findings: Finding[];
  otherChanges: string[];
  /** At least one check of an intended change was judged and all such hold, extra effects aside. Never with an error. */
  effectSeen: boolean;
  /** All of those already held beforehand. */
  metBefore: boolean;
  /** Something changed that this write could account for. */
  moved: boolean;
}

interface CheckResult {
  evidence: Evidence;
  error?: string;
  /** Absent if the check was skipped or could not be read. `holds` is absent if it says nothing of the effect. */
  seen?: { findings: Finding[]; otherChanges: string[]; moved: boolean; holds?: boolean };
}

/**
 * The "after" read. `context.vars.result` is absent unless the upstream accepted the write, and what needs it is then
 * skipped. `planned` may be the evidence of an earlier verification.
 */
export function verifyWrite(entry: ToolEntry, names: Names, context: Context, planned: Evidence[]): Verification {
  const all = planned.flatMap((evidence) => judgePlanned(scopeOf(entry, names, context, evidence), evidence));
  const seen = all.flatMap((judged) => judged.seen ?? []);
  const effects = all.filter((judged) => judged.seen?.holds !== undefined);
  const error = all.find((judged) => judged.error !== undefined)?.error;
  return {
    evidence: all.map(({ evidence }) => evidence),
    ...(error !== undefined && { error }),
    judged: seen.length,
    findings: seen.flatMap(({ findings }) => findings),
    otherChanges: [...new Set(seen.flatMap(({ otherChanges }) => otherChanges))],
    effectSeen: error === undefined && effects.length > 0 && effects.every((judged) => judged.seen?.holds),
    metBefore: effects.length > 0 && effects.every(({ evidence }) => evidence.metBefore),
    moved: seen.some(({ moved }) => moved),
  };
}

function judgePlanned(scope: Scope, evidence: Evidence): CheckResult[] {
  if (evidence.usesResult && !("result" in scope.context.vars)) return [{ evidence }];
  const scopes = decideLate(scope, evidence);
  if ("error" in scopes) return [{ evidence, error: scopes.error }];
  return scopes.value.map((each) => {
    const { item } = each.context.vars;
    const planned = item === undefined ? evidence : { ...evidence, item };
    const judged = judge(each, planned);
    return "error" in judged ? { evidence: planned, error: judged.error } : judged.value;
  });
}

/** The `for_each` and `when` that had to wait for the result. */
function decideLate(scope: Scope, evidence: Evidence): Evaluated<Scope[]> {
  if (scope.check.forEach && evidence.item === undefined) return instances(scope);
  return uses(scope, "result", scope.check.when) ? ifApplies(scope) : { value: [scope] };
}

function judge(unread: Scope, planned: Evidence): Evaluated<CheckResult> {
  const read = readRecord(unread);
  if ("error" in read) return read;
  const { record, part, value: after } = read.value;
  const { before } = planned;
  const scope = withVars(unread, { before, after });
  const { check } = scope;
  const changes = before === undefined ? [] : differences(before, after);
  const evidence = extended(planned, { record, part, after, changed: changes.map(({ path }) => path) });
  const unexcused = changes.filter(({ path }) => !covered(check.mayChange, path));

  if (!("result" in scope.context.vars) && uses(scope, "result", check.expect, check.adds, check.require)) {
    return { value: { evidence, seen: { findings: [], otherChanges: [], moved: unexcused.length > 0 } } };
  }
  const late = before === undefined || rendersLate(scope) ? expectation(scope) : { value: {} };
  if ("error" in late) return late;
  Object.assign(evidence, late.value);
  const ruled = rule(scope, evidence, { before, after, changes });
  if ("error" in ruled) return ruled;
  const rulings = ruled.value;

  const intended = rulings.flatMap((ruling) => ruling.intended);
  const others = [
    ...unexcused.filter(({ path }) => !overlaps(intended, path)),
    ...rulings.flatMap((ruling) => ruling.others ?? []),
  ];
  const strict = check.mayChange !== undefined || !intendsChange(check);
  const extras = [
    ...rulings.flatMap((ruling) => ruling.surplus ?? []),
    ...(strict ? others : []).map((other) => ({
      path: other.path,
      expected: other.before ?? null,
      actual: other.after ?? null,
    })),
  ];
  const failures = rulings.flatMap((ruling) => ruling.failures);
  const untouched = before === undefined ? itemsOf(after)?.length === 0 : changes.length === 0;
  const findings = [
    ...failures.map((failure): Finding => ({ kind: untouched ? "missing_effect" : "wrong_value", record, ...failure })),
    ...extras.map((extra): Finding => ({ kind: "extra_effect", record, ...extra })),
  ];
  const lasting = rulings.flatMap((ruling) => ruling.lasting);
  const seen = {
    findings,
    otherChanges: strict ? [] : others.map(({ path }) => path),
    moved: extras.length > 0 || rulings.some((ruling) => ruling.moved || (before === undefined && !untouched)),
    ...(rulings.length > 0 && { holds: failures.length === 0 }),
  };
  return { value: { evidence: keepMarks(planned, extended(evidence, { findings, lasting })), seen } };
}

/** One ruling for each form that the check has. An `expect` that ended up empty has none. */
function rule(scope: Scope, evidence: Evidence, observed: Observed): Evaluated<Ruling[]> {
  const { check } = scope;
  const { expected, deltas = [] } = evidence;
  const rulings: Evaluated<Ruling>[] = [];
  if (expected !== undefined && expectedFields(evidence).length > 0) {
    rulings.push({ value: ruleExpect(expected, deltas, observed) });
  }
  if (expected !== undefined && check.adds) rulings.push(ruleAdds(scope, expected, observed));
  if (check.gone) rulings.push({ value: ruleGone(scope, observed) });
  if (check.require) rulings.push(ruleRequire(scope, check.require, observed));
  return gather(rulings.map((ruling) => ("error" in ruling ? ruling : { value: [ruling.value] })));
}
