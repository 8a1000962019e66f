import { isObject } from "../base/json.js";
import { differByRounding } from "../base/rounding.js";
import { Absent, absentFrom, OmittedArgument } from "./absent.js";
import { factKey, type Need } from "./facts.js";
import { fail, Failure, gather, isFailure } from "./failure.js";
import { compareInLogic } from "./logic-functions.js";
import { negate, operate } from "./operators.js";
import { invoke } from "./overload.js";
import { quantify } from "./quantify.js";
import { calleeOf, valueLet } from "./resolve.js";
import { startOfDay } from "./time.js";
import type { Node, NodeOf } from "./tree.js";
import type { Context, Definition, Names } from "./types.js";
import { asKey, describe, isMap, mapOf, member, Optional, toJson, TYPE_NAMES, type Value } from "./values.js";

export type Reached = Value | Absent;

/** The variables that macros and `let` functions have bound, innermost first. */
export type Scope = { name: string; value: Reached; outer: Scope } | undefined;

/** Names that a `let` may shadow. Others, such as `item` or a lookup's parameter, are nearer to the expression than a `let`. */
const SHADOWABLE_VARS = new Set(["args", "tool", "agent", "run"]);
const MAX_LET_DEPTH = 100;

/** Errors are not cached. Values depend only on known facts, so they stay valid for the life of the context. */
const letValues = new WeakMap<Context, Map<Definition, Reached>>();

/** One evaluation of one expression. Its methods throw Failure. */
export class Evaluation {
  private steps = 0;
  private letDepth = 0;

  constructor(
    readonly names: Names,
    readonly context: Context,
  ) {}

  value(node: Node, scope: Scope): Value {
    const reached = this.reach(node, scope);
    return reached instanceof Absent ? reached.read() : reached;
  }

  test(node: Node, scope: Scope): boolean {
    const value = this.value(node, scope);
    return typeof value === "boolean" ? value : fail(`this is ${describe(value)}, not true or false`, node);
  }

  reach(node: Node, scope: Scope): Reached {
    try {
      return this.compute(node, scope);
    } catch (thrown) {
      if (thrown instanceof Failure) thrown.node ??= node;
      throw thrown;
    }
  }

  /** The scope of a `let` function's body. */
  parameters(params: readonly string[], args: readonly Node[], scope: Scope): Scope {
    expectArguments(params, args);
    const values = gather(args, (arg) => this.reach(arg, scope));
    return params.reduce<Scope>((outer, name, at) => ({ name, value: values[at] ?? null, outer }), undefined);
  }

  private compute(node: Node, scope: Scope): Reached {
    switch (node.kind) {
      case "literal":
        return node.value;
      case "name":
        return this.named(node.name, scope);
      case "field":
        return this.field(node, scope);
      case "has":
        return this.has(node.of, scope);
      case "not":
        return !this.test(node.of, scope);
      case "negate":
        return negate(this.value(node.of, scope));
      case "and":
      case "or":
        return this.either(node, node.kind === "or", scope);
      case "if":
        return this.reach(this.test(node.test, scope) ? node.yes : node.no, scope);
      case "binary": {
        const [left = null, right = null] = this.operands([node.left, node.right], scope);
        const compute = node.isJsonLogic ? compareInLogic : operate;
        return compute(
          node.operator,
          left,
          this.context.forgivesRounding && differByRounding(left, right) ? left : right,
        );
      }
      case "list":
        return this.operands(node.items, scope);
      case "map": {
        const values = this.operands(node.values, scope);
        return mapOf(node.keys.map((key, at) => [asKey(this.value(key, scope)), values[at] ?? null]));
      }
      case "call":
      case "method":
        return this.call(node, scope);
      case "bind":
        return this.reach(node.body, { name: node.variable, value: this.reach(node.of, scope), outer: scope });
      case "loop":
        return this.loop(node, scope);
      case "reduce":
        return this.items(node.of, scope).reduce(
          (accumulator, current) => this.value(node.body, this.step(node.variable, { accumulator, current }, scope)),
          this.value(node.initial, scope),
        );
    }
  }

  private named(name: string, scope: Scope): Reached {
    for (let bound = scope; bound; bound = bound.outer) if (bound.name === name) return bound.value;
    const { vars, nowMs } = this.context;
    const variable = Object.hasOwn(vars, name) ? vars[name] : undefined;
    const definition = valueLet(name, this.names);
    // In a lookup, which sees no agent, `user` can only be a parameter.
    const shadowable = SHADOWABLE_VARS.has(name) || (name === "user" && Object.hasOwn(vars, "agent"));
    if (definition && (variable === undefined || this.letDepth > 0 || shadowable)) {
      return this.cachedLet(definition);
    }
    if (variable !== undefined) return variable;
    if (name === "now") return new Date(nowMs);
    if (name === "today") return startOfDay(nowMs);
    if (name === "history" || name === "changes" || name === "side_effects") return this.fact(name);
    if (name === "messages") return withoutHidden(this.fact("messages"), this.context);
    return TYPE_NAMES.get(name) ?? fail("this name has no value here");
  }

  protected cachedLet(definition: Definition): Reached {
    let values = letValues.get(this.context);
    if (values === undefined) letValues.set(this.context, (values = new Map()));
    let value = values.get(definition);
    if (value === undefined) values.set(definition, (value = this.enter(definition, undefined)));
    return value;
  }

  protected enter({ body }: Definition, scope: Scope): Reached {
    this.spend(1);
    if (this.letDepth >= MAX_LET_DEPTH) throw new Failure(`lets are nested more than ${MAX_LET_DEPTH} deep`, "bound");
    this.letDepth++;
    try {
      return this.reach(body.tree, scope);
    } finally {
      this.letDepth--;
    }
  }

  private has(node: Node, scope: Scope): boolean {
    const found = this.reach(node, scope);
    if (!(found instanceof Optional)) return !(found instanceof Absent);
    if (found.value !== undefined) return true;
    // A map's field is present even if its value is an empty optional.
    return node.kind === "field" && !node.optional && !(this.reach(node.of, scope) instanceof Optional);
  }

  private field(node: NodeOf<"field">, scope: Scope): Reached {
    const holder = this.reach(node.of, scope);
    const key = this.value(node.key, scope);
    if (holder instanceof Optional) return new Optional(member(holder.value ?? null, key));
    if (holder instanceof Absent) return node.optional ? new Optional(undefined) : holder.field(key, node);
    const found = member(holder, key);
    if (node.optional) return new Optional(found);
    return found === undefined ? absentFrom(holder, key, node, this.context) : found;
  }

  /** As in CEL, a side that decides the result overrides an error on the other. */
  private either({ left, right }: NodeOf<"and" | "or">, decisive: boolean, scope: Scope): boolean {
    try {
      if (this.test(left, scope) === decisive) return decisive;
    } catch (thrown) {
      if (!isFailure(thrown, "error")) throw thrown;
      return quantify([right], decisive, (side) => this.test(side, scope), thrown);
    }
    return this.test(right, scope);
  }

  private call(node: NodeOf<"call" | "method">, scope: Scope): Reached {
    const callee = calleeOf(node, this.names) ?? fail("no such function or lookup");
    if (callee.kind === "let") return this.enter(callee.definition, this.parameters(callee.params, node.args, scope));
    if (callee.kind === "lookup") {
      expectArguments(callee.params, node.args);
      const args = this.operands(node.args, scope).map(toJson);
      return this.fact({ upstream: callee.upstream, name: callee.name, args });
    }
    if (node.kind === "method") {
      if (node.name !== "or" && node.name !== "orValue") {
        return invoke(node.name, callee.overloads, this.operands([node.of, ...node.args], scope));
      }
      const optional = this.value(node.of, scope);
      if (optional instanceof Optional && optional.value !== undefined) {
        return node.name === "or" ? optional : optional.value;
      }
      return invoke(node.name, callee.overloads, [optional, ...this.operands(node.args, scope)]);
    }
    const [first, fallback] = node.args;
    if (node.name === "default" && first && fallback) {
      return present(this.reach(first, scope)) ?? this.reach(fallback, scope);
    }
    return invoke(node.name, callee.overloads, this.operands(node.args, scope));
  }

  private fact(need: Need): Value {
    const fact = this.context.facts.get(need);
    if (fact === undefined) throw new Failure(`the fact ${factKey(need)} is not known`, "missing_fact");
    return "error" in fact ? fail(fact.error) : fact.value;
  }

  private loop({ macro, of, variable, body }: NodeOf<"loop">, scope: Scope): Value {
    const items = this.items(of, scope);
    if (macro === "map") return gather(items, (item) => this.value(body, this.step(variable, item, scope)));
    const test = (item: Value): boolean => this.test(body, this.step(variable, item, scope));
    if (macro === "all" || macro === "exists") return quantify(items, macro === "exists", test);
    const verdicts = gather(items, test);
    const kept = items.filter((_, at) => verdicts[at]);
    return macro === "filter" ? kept : kept.length === 1;
  }

  private items(node: Node, scope: Scope): Value[] {
    const value = this.value(node, scope);
    if (Array.isArray(value)) return value;
    return isMap(value) ? Object.keys(value) : fail(`this is ${describe(value)}, not a list`, node);
  }

  private step(name: string, value: Value, outer: Scope): Scope {
    this.spend(1);
    return { name, value, outer };
  }

  /** Long lists and texts cost steps too, or one `in` or `+` inside a macro would escape the bound. */
  private operands(nodes: readonly Node[], scope: Scope): Value[] {
    return gather(nodes, (node) => {
      const value = this.value(node, scope);
      if (Array.isArray(value)) this.spend(value.length >> 5);
      else if (typeof value === "string") this.spend(value.length >> 10);
      return value;
    });
  }

  private spend(steps: number): void {
    const { maxSteps } = this.context;
    if ((this.steps += steps) > maxSteps) throw new Failure(`more than ${maxSteps} steps (bounds.steps)`, "bound");
  }
}

export function expectArguments(params: readonly string[], args: readonly Node[]): void {
  if (params.length !== args.length) fail(`it takes (${params.join(", ")})`);
}

function present(reached: Reached): Value | undefined {
  if (reached instanceof Absent) return reached instanceof OmittedArgument ? reached.read() : undefined;
  return reached instanceof Optional ? reached.value : reached;
}

function withoutHidden(messages: Reached, { hidesHookMessages }: Context): Reached {
  if (!hidesHookMessages || !Array.isArray(messages)) return messages;
  return messages.filter((message) => !isObject(message) || message.source !== "hook");
}
