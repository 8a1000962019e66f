import type { Json } from "../base/json.js";
import type { Check, ToolEntry } from "../config/rulebook.js";
import type { Names } from "../expr/types.js";
import type { Evidence, Preview } from "../model/evidence.js";
import { matches } from "./compare.js";
import { conditionText } from "./forms.js";
import { itemsOf } from "./items.js";
import { covered, overlaps, pruned } from "./paths.js";
import { expectedFields } from "./plan.js";
import { intendsChange, requiredFields } from "./scope.js";

/** What an approver is shown. `now` holds only what the call bears on, so that nothing else makes an approval stale. */
export function previewsOf(entry: ToolEntry, names: Names, evidence: Evidence[]): Preview[] {
  return evidence.flatMap((each) => {
    const { record } = each;
    const check = entry.checks[each.check];
    // A record that is only a guess must not be shown as the one that will change.
    if (!check || record === undefined || check.guess === "record") return [];
    return changesOf(check, names, each).map((change) => ({ record, ...change }));
  });
}

function changesOf(check: Check, names: Names, evidence: Evidence): Omit<Preview, "record">[] {
  if (!intendsChange(check)) return [{ change: "none", now: null, becomes: null }];
  const { before = null, expected } = evidence;
  const steady = (value: Json): Json => pruned(value, (path) => !covered(check.mayChange, path));
  const only = (fields: string[]): Json => pruned(before, (path) => overlaps(fields, path));
  const changes: Omit<Preview, "record">[] = [];
  if (check.expect) {
    // Values that need the result are shown as the adapter wrote them.
    const now = expected === undefined ? steady(before) : only(expectedFields(evidence));
    changes.push({ change: "update", now, becomes: expected === undefined ? check.expect.source : expected });
  }
  if (check.adds) {
    const becomes = expected === undefined ? check.adds.source : expected;
    const now = (itemsOf(before) ?? []).filter((item) => matches(becomes, item)).map(steady);
    changes.push({ change: "add", now, becomes });
  }
  if (check.gone) changes.push({ change: "delete", now: steady(before), becomes: null });
  if (check.require) {
    const now = steady(only(requiredFields({ check, names })));
    changes.push({ change: "condition", now, becomes: conditionText(check.require) });
  }
  return changes;
}
