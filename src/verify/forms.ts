import type { Json } from "../base/json.js";
import { condition } from "../expr/evaluate.js";
import type { Evaluated, Expression } from "../expr/types.js";
import type { Postcondition } from "../model/evidence.js";
import type { Finding } from "../model/receipt.js";
import { type Difference, type Leniency, matches, mismatches } from "./compare.js";
import { idOf, itemsOf, listChange } from "./items.js";
import { covered, join, leaves, overlaps, valueAt } from "./paths.js";
import { requiredFields, type Scope, withVars } from "./scope.js";
import { withZeros } from "./zero-values.js";

/** A record on both sides of a write. There is no `before` if it took the write's result to find it. */
export interface Observed {
  before: Json | undefined;
  after: Json;
  changes: Difference[];
  leniency: Leniency;
}

/** The result of one assertion of a check: its `expect`, `adds`, `gone` or `require`. */
export interface AssertionResult {
  /** Where the record differs from the intended change. */
  failures: Omit<Finding, "kind">[];
  /** The fields that it meant to change. */
  intended: string[];
  moved: boolean;
  lasting: Postcondition[];
  /** For `adds`: matching items beyond the one, and what else happened in the list. */
  surplus?: Omit<Finding, "kind">[];
  others?: Difference[];
}

export function checkExpect(
  expected: Json,
  deltas: readonly string[],
  { after, changes, leniency }: Observed,
): AssertionResult {
  const fields = leaves(expected);
  const intended = fields.map(({ path }) => path);
  return {
    failures: mismatches(expected, after, leniency),
    intended,
    moved: changes.some(({ path }) => overlaps(intended, path)),
    lasting: fields.filter(({ path }) => !deltas.includes(path)).map((leaf) => ({ kind: "field", ...leaf })),
  };
}

export function checkGone({ check }: Scope, { after, changes }: Observed): AssertionResult {
  return {
    failures: after === null ? [] : [{ path: "", expected: null, actual: after, message: "it still exists" }],
    intended: after === null ? [""] : [],
    moved: changes.some(({ path }) => !covered(check.mayChange, path)),
    lasting: [{ kind: "gone" }],
  };
}

export function checkRequire(
  scope: Scope,
  require: Expression,
  { before, after, changes }: Observed,
): Evaluated<AssertionResult> {
  const intended = requiredFields(scope);
  const holdsOf = (record: Json): Evaluated<boolean> =>
    condition(require, scope.names, { forgivesRounding: true, ...withVars(scope, { after: record }).context });
  const asRead = holdsOf(after);
  const held =
    "error" in asRead || (!asRead.value && after !== null) ? holdsOf(withZeros(before, after, intended)) : asRead;
  if ("error" in held && after !== null) return held;
  const message = `this does not hold: ${conditionText(require)}`;
  const failure = { path: intended.length === 1 ? (intended[0] ?? "") : "", message };
  return {
    value: {
      failures: "value" in held && held.value ? [] : [failure],
      intended,
      moved: changes.some(({ path }) => overlaps(intended, path) && !covered(scope.check.mayChange, path)),
      lasting: [],
    },
  };
}

export function conditionText({ source }: Expression): string {
  return typeof source === "string" ? source.trim() : JSON.stringify(source);
}

export function checkAdds({ check }: Scope, expected: Json, observed: Observed): Evaluated<AssertionResult> {
  const [before, after] = [itemsOf(observed.before), itemsOf(observed.after)];
  if (!before || !after) return { error: "adds needs a list, and the read did not give one" };
  const { added, removed, edited } = listChange(before, after, check.key);
  const wanted = (item: Json): boolean => matches(expected, item, observed.leniency);
  const name = (item: Json): string => idOf(item, check.key) ?? "";
  // An item with no key that was edited looks like one removed and one added.
  const replaced = removed.filter((item) => wanted(item) && idOf(item, check.key) === undefined).length;
  const matching = added.filter(wanted).slice(replaced);
  const unmatched = added.filter((item) => !wanted(item));
  const ours = matching.length > 0 ? matching[0] : closest(expected, unmatched);
  const id = ours === undefined ? null : (valueAt(ours, check.key) ?? null);
  const absent = [{ path: "", expected, message: "no new item was added" }];
  return {
    value: {
      failures: ours === undefined ? absent : mismatches(expected, ours, observed.leniency),
      intended: [""],
      moved: added.length > 0,
      lasting: [
        id === null ? { kind: "item", key: null, value: expected } : { kind: "item", key: check.key, value: id },
      ],
      surplus:
        matching.length > 1 ? [{ path: "", message: `${matching.length} matching items were added, not one` }] : [],
      others: [
        ...unmatched.filter((item) => item !== ours).map((item) => ({ path: name(item), after: item })),
        ...removed.map((item) => ({ path: name(item), before: item })),
        ...edited
          .filter(({ path }) => !covered(check.mayChange, path))
          .map(({ id: of, ...edit }) => ({ ...edit, path: join(of, edit.path) })),
      ],
    },
  };
}

/** The new item that is most likely the write's own, stored wrongly. */
function closest(expected: Json, items: readonly Json[]): Json | undefined {
  const ranked = items.map((item) => ({ item, apart: mismatches(expected, item).length }));
  return ranked.sort((a, b) => a.apart - b.apart)[0]?.item;
}
