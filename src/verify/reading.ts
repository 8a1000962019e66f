import type { Json } from "../base/json.js";
import { evaluate } from "../expr/evaluate.js";
import { targetOf } from "../expr/target.js";
import { render } from "../expr/template.js";
import type { Evaluated, Expression } from "../expr/types.js";
import type { Evidence } from "../model/evidence.js";
import { same } from "./compare.js";
import { leaves, pruned, valueAt } from "./paths.js";
import { shapedFor } from "./record-shape.js";
import { type Scope, uses } from "./scope.js";

export function readRecord(scope: Scope): Evaluated<{ record: string; part: string; value: Json }> {
  const { check, names, context } = scope;
  const target = targetOf(check.read, names, context);
  if ("error" in target) return target;
  const read = evaluate(check.read, names, context);
  if ("error" in read) return read;
  return { value: { record: target.value.record, part: target.value.part, value: shapedFor(scope, read.value) } };
}

/** Whether the check's expected values can only be filled in after the write. */
export function rendersLate(scope: Scope): boolean {
  return uses(scope, "result", scope.check.expect, scope.check.adds);
}

/** Fills in the check's `expect` or `adds`. */
export function expectation(scope: Scope): Evaluated<Pick<Evidence, "expected" | "adding" | "deltas">> {
  const { check, names, context } = scope;
  const template = check.expect ?? check.adds;
  const rendered = template ? render(template, names, context) : { value: undefined };
  if ("error" in rendered) return rendered;
  const expected = check.guess && rendered.value ? withoutEmptyMaps(rendered.value) : rendered.value;
  if (!template || expected === undefined) return { value: {} };
  if (!check.expect) return { value: { expected, adding: true } };

  const skip = (expression: Expression): boolean => uses(scope, "before", expression);
  if (!template.expressions.some(skip)) return { value: { expected } };
  const rest = render(template, names, context, { skip });
  const deltas = leaves(expected).filter(({ path, value }) => {
    const kept = "value" in rest && rest.value !== undefined ? valueAt(rest.value, path) : undefined;
    return kept === undefined || !same(kept, value);
  });
  return { value: { expected, deltas: deltas.map(({ path }) => path) } };
}

/** An empty map is what remains of a nested one when the call left out all of its fields. */
function withoutEmptyMaps(expected: Json): Json {
  return pruned(expected, (path) => leaves(valueAt(expected, path)).length > 0);
}
