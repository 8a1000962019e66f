import { extended } from "../base/extended.js";
import type { ToolEntry } from "../config/rulebook.js";
import { condition } from "../expr/evaluate.js";
import { lookupsOf } from "../expr/mentions.js";
import type { Context, Evaluated, Names } from "../expr/types.js";
import type { Evidence } from "../model/evidence.js";
import { matches } from "./compare.js";
import { asideAfter } from "./guess/aside.js";
import { itemsOf } from "./items.js";
import { leaves } from "./paths.js";
import { expectation, readRecord, rendersLate } from "./reading.js";
import { gather, instances, intendsChange, type Scope, uses, usesResult, withVars } from "./scope.js";

/** The "before" read: which checks apply to this call, what their records hold now, and what they should come to. */
export function planChecks(entry: ToolEntry, names: Names, context: Context): Evaluated<Evidence[]> {
  return gather(
    entry.checks.map((check, index) => {
      const scopes = instances({ check, names, context });
      return "error" in scopes ? scopes : gather(scopes.value.map((scope) => plan(scope, index)));
    }),
  );
}

/** The fields that the check's `expect` sets; "" if it sets the record as a whole. */
export function expectedFields(evidence: Evidence): string[] {
  return evidence.adding ? [] : leaves(evidence.expected).map(({ path }) => path);
}

function plan(scope: Scope, index: number): Evaluated<Evidence[]> {
  const { check, names, context } = scope;
  const { item } = context.vars;
  const unread: Evidence = {
    check: index,
    ...(item !== undefined && { item }),
    usesResult: usesResult(scope),
    lookups: lookupsOf(check.read, names),
    ...(uses(scope, "before", check.expect, check.require) && { cumulative: true }),
    ...(check.unordered && { unordered: [...check.unordered] }),
    findings: [],
    changed: [],
    lasting: [],
  };
  if (uses(scope, "result", check.read, check.forEach)) return { value: [unread] };

  const read = readRecord(scope);
  if ("error" in read) {
    const aside = asideAfter(check, read.error);
    return aside === undefined ? read : { value: [extended(unread, { aside })] };
  }
  const { record, part, value: before } = read.value;
  if (check.adds && !itemsOf(before)) return { error: `adds needs a list, and ${record} is not one` };
  const expected = rendersLate(scope) ? { value: {} } : expectation(withVars(scope, { before }));
  if ("error" in expected) return expected;
  const evidence = extended(unread, { record, part, before, ...expected.value });
  return { value: [intendsChange(check) ? extended(evidence, { metBefore: metBefore(scope, evidence) }) : evidence] };
}

function metBefore(scope: Scope, { before = null, expected, unordered }: Evidence): boolean {
  const { check, names } = scope;
  if (check.adds || rendersLate(scope) || uses(scope, "result", check.require)) return false;
  if (check.gone && before !== null) return false;
  if (expected !== undefined && leaves(expected).length > 0 && !matches(expected, before, { unordered })) return false;
  if (!check.require) return true;
  const held = condition(check.require, names, withVars(scope, { before, after: before }).context);
  return "value" in held && held.value;
}
