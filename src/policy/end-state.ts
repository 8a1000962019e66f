import type { EndState } from "../config/rulebook.js";
import { condition, evaluate } from "../expr/evaluate.js";
import { renderText } from "../expr/template.js";
import type { Context, Names } from "../expr/types.js";
import type { RunFinding } from "../store/records.js";

/** One finding for each requirement that is not met, or that cannot be evaluated. */
export function endStateFindings(states: readonly EndState[], names: Names, context: Context): RunFinding[] {
  return states.flatMap((state) => findingsOf(state, names, context));
}

function findingsOf(state: EndState, names: Names, context: Context): RunFinding[] {
  const applies = state.when ? condition(state.when, names, context) : { value: true };
  if ("error" in applies) return [errored(state, applies.error)];
  if (!applies.value) return [];
  if (!state.forEach) return unmet(state, names, context);

  const items = evaluate(state.forEach, names, context);
  if ("error" in items) return [errored(state, items.error)];
  if (!Array.isArray(items.value)) return [errored(state, "its `for_each` is not a list")];
  return items.value.flatMap((item) => unmet(state, names, { ...context, vars: { ...context.vars, item } }));
}

function unmet(state: EndState, names: Names, context: Context): RunFinding[] {
  const met = condition(state.require, names, context);
  if ("error" in met) return [errored(state, met.error)];
  if (met.value) return [];
  const message = state.message ? renderText(state.message, names, context) : `"${state.id}" is not met.`;
  return [{ kind: "end_state", rule: state.id, message }];
}

function errored({ id }: EndState, error: string): RunFinding {
  return { kind: "end_state", rule: id, message: `"${id}" could not be evaluated: ${error}`, error };
}
