import { isObject, type Json, type JsonObject } from "../base/json.js";
import type { Span } from "./span.js";
import { ExpressionSyntaxError } from "./syntax-error.js";
import type { Form, Macro, Node, Operator } from "./tree.js";

/** What `var` is relative to inside `some`, `map` and the like. */
const ITEM = "(item)";

export const LOGIC_OPERATIONS =
  "var missing missing_some if == === != !== ! !! and or < <= > >= + - * / % in cat substr merge map filter reduce all some none".split(
    " ",
  );

/** Variables, branches and loops become the evaluator's own nodes, which fetch lookups lazily and count steps. */
export function parseJsonLogic(rule: JsonObject): Node {
  return translate(rule, false);
}

function translate(rule: Json, inLoop: boolean): Node {
  const source = JSON.stringify(rule);
  const span = { source, start: 0, end: source.length, focus: 0 };
  if (Array.isArray(rule)) return { kind: "list", items: rule.map((item) => translate(item, inLoop)), span };
  if (!isObject(rule)) return { kind: "literal", value: rule, span };
  const [entry, ...others] = Object.entries(rule);
  if (entry === undefined || others.length > 0) {
    throw new ExpressionSyntaxError(
      "a JSON Logic operation has exactly one key",
      0,
      1,
      'join conditions with "and" or "or"',
    );
  }
  const [name, operands] = entry;
  return new Operation(name, Array.isArray(operands) ? operands : [operands], span, inLoop).translate();
}

class Operation {
  constructor(
    private readonly name: string,
    private readonly operands: Json[],
    private readonly span: Span,
    private readonly inLoop: boolean,
  ) {}

  translate(): Node {
    const { name, operands } = this;
    switch (name) {
      case "var":
        this.expect(0, 2);
        if (operands.length < 2) return this.path(operands[0] ?? "");
        return this.call("default", this.path(operands[0] ?? ""), this.operand(1));
      case "missing":
        return this.missing(operands.flatMap((path) => path));
      case "missing_some":
        return this.missingSome();
      case "if":
      case "?:":
        return this.branches(this.all(1));
      case "==":
      case "===":
        return this.call("logic.equal", ...this.all(2, 2));
      case "!=":
      case "!==":
        return this.not(this.call("logic.equal", ...this.all(2, 2)));
      case "!!":
        return this.call("logic.truthy", ...this.all(1, 1));
      case "!":
        return this.not(this.call("logic.truthy", ...this.all(1, 1)));
      case "and":
      case "or":
        return this.all(1)
          .map((operand) => this.truthy(operand))
          .reduce((left, right) => this.node({ kind: name, left, right }));
      case "<":
      case "<=":
      case ">":
      case ">=": {
        this.expect(2, 3);
        const left = this.comparison(name, this.operand(0), this.operand(1));
        if (operands.length === 2) return left;
        return this.node({ kind: "and", left, right: this.comparison(name, this.operand(1), this.operand(2)) });
      }
      case "-":
        return this.call("logic.-", ...this.all(1, 2));
      case "/":
      case "%":
        return this.call(`logic.${name}`, ...this.all(2, 2));
      case "+":
      case "*":
      case "in":
      case "cat":
      case "substr":
        return this.call(`logic.${name}`, ...this.all(1));
      case "merge":
        return this.call("logic.merge", this.node({ kind: "list", items: [] }), ...this.all(0));
      case "map":
      case "filter":
        return this.loop(name);
      case "some":
        return this.loop("exists");
      case "none":
        return this.not(this.loop("exists"));
      case "all":
        // In JSON Logic, `all` of an empty list is false.
        return this.node({ kind: "and", left: this.loop("all"), right: this.truthy(this.operand(0)) });
      case "reduce":
        this.expect(3, 3);
        return this.node({ kind: "reduce", ...this.iteration(), initial: this.operand(2) });
      default:
        return this.named();
    }
  }

  /** Any other operation is a function, a `let` with parameters, or a lookup such as `desk.ticket`. */
  private named(): Node {
    const [upstream = "", name] = this.name.split(/\.(.*)/);
    if (name === undefined) return this.call(this.name, ...this.all(0));
    return this.node({ kind: "method", name, of: this.node({ kind: "name", name: upstream }), args: this.all(0) });
  }

  private path(path: Json): Node {
    if (typeof path !== "string" && typeof path !== "number") throw this.syntaxError("takes a path written as text");
    const steps = path === "" ? [] : String(path).split(".");
    const root = this.inLoop ? ITEM : steps.shift();
    if (root === undefined) throw this.syntaxError('needs a path, such as "args.amount"');
    const span = { source: String(path) || ITEM, start: 0, end: (String(path) || ITEM).length, focus: 0 };
    return steps.reduce<Node>(
      (of, step) => {
        const key = this.literal(/^(0|[1-9]\d{0,8})$/.test(step) ? Number(step) : step);
        return { kind: "field", of, key, optional: false, span };
      },
      { kind: "name", name: root, span },
    );
  }

  private missing(paths: Json[]): Node {
    const none = this.node({ kind: "list", items: [] });
    const each = paths.map((path) => {
      const value = this.call("default", this.path(path), this.literal(""));
      return this.branches([this.binary("==", value, this.literal("")), this.literal(path), none]);
    });
    return this.call("logic.merge", none, ...each);
  }

  private missingSome(): Node {
    const [needed, paths] = this.operands;
    if (typeof needed !== "number" || !Array.isArray(paths))
      throw this.syntaxError("takes a number and a list of paths");
    const missing = this.missing(paths);
    const enough = this.binary("<=", this.call("size", missing), this.literal(paths.length - needed));
    return this.branches([enough, this.literal([]), missing]);
  }

  private branches([test, yes, ...rest]: Node[]): Node {
    if (test === undefined || yes === undefined) return test ?? this.literal(null);
    return this.node({ kind: "if", test: this.truthy(test), yes, no: this.branches(rest) });
  }

  private loop(macro: Macro): Node {
    this.expect(2, 2);
    const { of, variable, body } = this.iteration();
    return this.node({ kind: "loop", macro, of, variable, body: macro === "map" ? body : this.truthy(body) });
  }

  private iteration(): { of: Node; variable: string; body: Node } {
    return { of: this.operand(0), variable: ITEM, body: translate(this.operands[1] ?? null, true) };
  }

  private all(min: number, max = Infinity): Node[] {
    this.expect(min, max);
    return this.operands.map((_, index) => this.operand(index));
  }

  private expect(min: number, max: number): void {
    const { length } = this.operands;
    if (length < min) throw this.syntaxError(`needs at least ${min} operand${min === 1 ? "" : "s"}`);
    if (length > max) throw this.syntaxError(`takes at most ${max} operand${max === 1 ? "" : "s"}`);
  }

  private operand(index: number): Node {
    return translate(this.operands[index] ?? null, this.inLoop);
  }

  private truthy(of: Node): Node {
    return { kind: "call", name: "logic.truthy", args: [of], span: of.span };
  }

  private not(of: Node): Node {
    return this.node({ kind: "not", of });
  }

  /** A binary node, so that `readback check` can reason about it as it does about CEL's. */
  private comparison(operator: Operator, left: Node, right: Node): Node {
    return this.node({ kind: "binary", operator, left, right, isJsonLogic: true });
  }

  private binary(operator: Operator, left: Node, right: Node): Node {
    return this.node({ kind: "binary", operator, left, right });
  }

  private call(name: string, ...args: Node[]): Node {
    return this.node({ kind: "call", name, args });
  }

  private literal(value: Json): Node {
    return this.node({ kind: "literal", value });
  }

  private node(form: Form): Node {
    return { ...form, span: this.span };
  }

  private syntaxError(what: string): ExpressionSyntaxError {
    return new ExpressionSyntaxError(`JSON Logic's "${this.name}" ${what}`, 0, 1);
  }
}
