import type { Json } from "../../base/json.js";
import { Absent, OmittedArgument } from "../../expr/absent.js";
import { attempt } from "../../expr/evaluate.js";
import { Evaluation, type Reached, type Scope } from "../../expr/evaluation.js";
import { Facts } from "../../expr/facts.js";
import { Failure } from "../../expr/failure.js";
import { letAt, lookupAt } from "../../expr/mentions.js";
import { textOf } from "../../expr/span.js";
import { type Node } from "../../expr/tree.js";
import type { Context, Expression, Names } from "../../expr/types.js";
import { toJson } from "../../expr/values.js";

const ITEMS_SHOWN = 5;

/** One sub-expression, its value, and the steps that led there. */
export interface Step {
  text: string;
  /** An `item` is one iteration of a macro. `skipped` did not affect the result, and has a value only if that was already known. */
  tags: ("let" | "lookup" | "item" | "left out" | "absent" | "skipped")[];
  value?: Json;
  error?: string;
  /** Iterations of a macro that are not shown. */
  omitted?: number;
  steps: Step[];
}

/** Evaluates as the proxy does, and keeps every step. */
export function trace(expression: Expression, names: Names, context: Context): Step {
  // Lets are cached for each context, and a cached one would show no steps.
  return new Tracer(names, { ...context }).run(expression.tree, undefined);
}

/** `isIteration` if the innermost variable is a macro's, whose value is shown once for the whole iteration. */
type Frame = { node: Node | undefined; steps: Step[]; reached: Set<Node>; scope?: Scope; isIteration?: boolean };

class Tracer extends Evaluation {
  private frame: Frame = { node: undefined, steps: [], reached: new Set() };

  run(node: Node, scope: Scope): Step {
    attempt(() => this.reach(node, scope));
    return this.frame.steps[0] ?? { text: textOf(node), tags: [], steps: [] };
  }

  override reach(node: Node, scope: Scope): Reached {
    const outer = this.frame;
    const isIteration =
      (outer.node?.kind === "loop" && node === outer.node.body) || (outer.isIteration && outer.scope === scope);
    const own: Frame = (this.frame = { node, scope, steps: [], reached: new Set(), isIteration });
    outer.reached.add(node);
    const step: Step = { text: textOf(node), tags: this.tagsOf(node, scope), steps: own.steps };
    try {
      const reached = super.reach(node, scope);
      if (reached instanceof Absent) step.tags.push(reached instanceof OmittedArgument ? "left out" : "absent");
      if (!step.tags.includes("absent")) {
        Object.assign(
          step,
          attempt(() => toJson(reached instanceof Absent ? reached.read() : reached)),
        );
      }
      return reached;
    } catch (thrown) {
      if (thrown instanceof Failure) step.error = thrown.node === node ? thrown.reason : thrown.message;
      throw thrown;
    } finally {
      this.frame = outer;
      if ((node.kind === "and" || node.kind === "or") && !own.reached.has(node.right)) {
        own.steps.push(this.skipped(node.right, scope));
      }
      place(step, node, scope, outer);
    }
  }

  private tagsOf(node: Node, scope: Scope): Step["tags"] {
    const bound: string[] = [];
    for (let each = scope; each; each = each.outer) bound.push(each.name);
    return lookupAt(node, this.names) ? ["lookup"] : letAt(node, bound, this.names) ? ["let"] : [];
  }

  /** It sees only the facts that are already loaded, so explaining never asks for more than evaluating did. */
  private skipped(node: Node, scope: Scope): Step {
    const context = { ...this.context, facts: new Facts(this.context.facts.table()) };
    const result = attempt(() => toJson(new Evaluation(this.names, context).value(node, scope)));
    return { text: textOf(node), tags: ["skipped"], ...("value" in result && result), steps: [] };
  }
}

/** Leaves out what says nothing: literals, the way to a field, and a chain of `&&` nested two by two. */
function place(step: Step, node: Node, scope: Scope, { node: parent, steps, isIteration }: Frame): void {
  const isPlain = step.tags.length === 0;
  // A let has steps only the first time.
  const isBare = step.steps.length === 0;
  if (parent === undefined) {
    steps.push(step);
  } else if (parent.kind === "loop" && node === parent.body) {
    placeTurn(step, scope, steps);
  } else if (
    node.kind === "literal" ||
    (node.kind === "name" && node.name === scope?.name && isIteration) ||
    (node.kind === "list" && step.steps.length === 0) ||
    (isPlain && step.text === textOf(parent)) ||
    ((node.kind === "and" || node.kind === "or") && node.kind === parent.kind) ||
    (parent.kind === "field" && node === parent.of && (node.kind === "field" || (node.kind === "name" && isBare)))
  ) {
    steps.push(...step.steps);
  } else {
    steps.push(step);
  }
}

/** The first few iterations are kept, and the latest, which is the one that decides an `exists` or an `all`. */
function placeTurn(body: Step, scope: Scope, steps: Step[]): void {
  const item = scope?.value;
  const value = attempt(() => (item === undefined || item instanceof Absent ? null : toJson(item)));
  const turn: Step = { text: scope?.name ?? "", tags: ["item"], ...value, steps: [body] };
  if (steps.filter(({ tags }) => tags.includes("item")).length > ITEMS_SHOWN) {
    turn.omitted = (steps.pop()?.omitted ?? 0) + 1;
  }
  steps.push(turn);
}
