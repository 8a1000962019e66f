import type { Json } from "../base/json.js";
import type { EndState } from "../config/rulebook.js";
import { condition, evaluate } from "../expr/evaluate.js";
import { targetOf } from "../expr/target.js";
import { renderText } from "../expr/template.js";
import type { Context, Expression, Names } from "../expr/types.js";
import type { RunFinding } from "../model/run.js";

/** Shows a condition without what is redacted. */
type Quote = (condition: Json) => string;

const inFull: Quote = (source) => (typeof source === "string" ? source : JSON.stringify(source));

/** One finding for each requirement that is not met, or that cannot be evaluated. */
export function endStateFindings(
  states: readonly EndState[],
  names: Names,
  context: Context,
  quote = inFull,
): RunFinding[] {
  return states.flatMap((state) => findingsOf(state, names, context, quote));
}

function findingsOf(state: EndState, names: Names, context: Context, quote: Quote): RunFinding[] {
  const applies = state.when ? condition(state.when, names, context) : { value: true };
  if ("error" in applies) return [errored(state, applies.error)];
  if (!applies.value) return [];
  if (!state.forEach) return unmet(state, names, context, quote);

  const items = evaluate(state.forEach, names, context);
  if ("error" in items) return [errored(state, items.error)];
  if (!Array.isArray(items.value)) return [errored(state, "its `for_each` is not a list")];
  return items.value.flatMap((item) => unmet(state, names, { ...context, vars: { ...context.vars, item } }, quote));
}

function unmet(state: EndState, names: Names, context: Context, quote: Quote): RunFinding[] {
  const met = condition(state.require, names, context);
  if ("error" in met) return [errored(state, met.error)];
  if (met.value) return [];
  const message = state.message
    ? renderText(state.message, names, context)
    : `This does not hold: ${quote(state.require.source)}`;
  return [{ kind: "end_state", rule: state.id, message, ...comparison(state.require, names, context) }];
}

/** For a requirement that compares a record, or a field of one, with a value: which, and both sides. */
function comparison(require: Expression, names: Names, context: Context): Partial<RunFinding> {
  const { tree } = require;
  if (tree.kind !== "binary" || tree.operator !== "==") return {};
  const [left, right] = [
    { ...require, tree: tree.left },
    { ...require, tree: tree.right },
  ];
  const [read, wanted] = "value" in targetOf(left, names, context) ? [left, right] : [right, left];
  const target = targetOf(read, names, context);
  const [actual, expected] = [evaluate(read, names, context), evaluate(wanted, names, context)];
  if ("error" in target || "error" in actual || "error" in expected) return {};
  const { record, part } = target.value;
  // Redaction goes by path, so a value that was computed from the record is left out.
  return part.includes("|")
    ? { record }
    : { record, path: part.slice(1), expected: expected.value, actual: actual.value };
}

function errored({ id }: EndState, error: string): RunFinding {
  return { kind: "end_state", rule: id, message: `"${id}" could not be evaluated: ${error}`, error };
}
