import { messageOf } from "../base/problem.js";
import { Evaluation } from "./evaluation.js";
import { Failure } from "./failure.js";
import type { Context, Evaluated, Expression, Names } from "./types.js";
import { toJson } from "./values.js";

/** A lookup that is not in `context.facts` is an error, and is noted there. Never throws. */
export function evaluate(expression: Expression, names: Names, context: Context): Evaluated {
  return attempt(() => toJson(new Evaluation(names, context).value(expression.tree, undefined)));
}

/** Anything but exactly true or false is an error. */
export function condition(expression: Expression, names: Names, context: Context): Evaluated<boolean> {
  return attempt(() => new Evaluation(names, context).test(expression.tree, undefined));
}

export function attempt<T>(compute: () => T): Evaluated<T> {
  try {
    return { value: compute() };
  } catch (thrown) {
    // Besides a Failure, this is the runtime refusing data that is too deep or too long.
    return { error: thrown instanceof Failure ? thrown.message : messageOf(thrown) };
  }
}
