import type { Overload } from "../../expr/overload.js";
import { calleeOf, valueLet } from "../../expr/resolve.js";
import { textOf } from "../../expr/span.js";
import { childrenOf, type Node, type NodeOf } from "../../expr/tree.js";
import type { Definition, Expression, Names } from "../../expr/types.js";
import { type Kind, TYPE_NAMES } from "../../expr/values.js";
import type { Complaint, Visit } from "./notes.js";
import { application, named, neverEqual, noSuchField, operation, severityOf, type Typed } from "./operands.js";
import { ANY, BOOL, constant, either, listOf, mayBe, ofKinds, type Type } from "./type.js";

export type Vars = Readonly<Record<string, Type>>;

/** Calls of `let` functions are followed with their arguments' types, which could multiply without end. */
const MAX_CALLS = 1000;

interface Place {
  expression: Expression;
  locals: ReadonlyMap<string, Type>;
  /** Whether every call reaches this node. */
  certain: boolean;
  /** Under `has`, `.?` or `default`, where a field may be absent. */
  probing?: boolean;
}

/**
 * Works out types for one tool, noting what it finds in `visits`. What is the same for every call, such as `tool`,
 * is worked out to its value, so a branch that is meant for another tool is not looked at.
 */
export class Inference {
  private readonly lets = new Map<Definition, Type>();
  private calls = 0;

  constructor(
    private readonly names: Names,
    private readonly vars: Vars,
    private readonly visits: Visit[],
    private readonly lookupType: (upstream: string, name: string) => Type,
  ) {}

  /** With `wanted`, it must be able to give one of those kinds. */
  typeOf(expression: Expression, certain: boolean, ...wanted: Kind[]): Type {
    const place = { expression, locals: new Map(), certain };
    return wanted.length > 0 ? this.expect(expression.tree, place, ...wanted) : this.infer(expression.tree, place);
  }

  private infer(node: Node, outer: Place): Type {
    const place = outer.probing && node.kind !== "field" ? { ...outer, probing: false } : outer;
    switch (node.kind) {
      case "literal":
        return constant(node.value);
      case "name":
        return this.named(node.name, place);
      case "field":
        return this.field(node, place);
      case "has": {
        const field = this.infer(node.of, { ...place, probing: true });
        return field === ABSENT || field.alwaysThere ? constant(field !== ABSENT) : BOOL;
      }
      case "not": {
        const value = this.expect(node.of, place, "bool").constant;
        return typeof value === "boolean" ? constant(!value) : BOOL;
      }
      case "negate":
        return this.noted(node, place, operation("*", this.infer(node.of, place), constant(-1n)));
      case "and":
      case "or":
        return this.logical(node, node.kind === "or", place);
      case "if": {
        const test = this.expect(node.test, place, "bool").constant;
        if (typeof test === "boolean") return this.infer(test ? node.yes : node.no, place);
        return either(this.infer(node.yes, maybe(place)), this.infer(node.no, maybe(place)));
      }
      case "binary":
        return this.binary(node, place);
      case "call":
      case "method":
        return this.call(node, place);
      case "list": {
        const values = node.items.map((item) => this.infer(item, place).constant);
        return values.every((value) => value !== undefined) ? constant(values) : ofKinds("list");
      }
      case "bind":
        return this.infer(node.body, binding(place, node.variable, this.infer(node.of, place)));
      case "loop":
        return this.loop(node, place);
      case "reduce":
      case "map":
        for (const child of childrenOf(node)) this.infer(child, maybe(place));
        return node.kind === "map" ? ofKinds("map") : ANY;
    }
  }

  private named(name: string, place: Place): Type {
    const local = place.locals.get(name);
    if (local) return local;
    const definition = valueLet(name, this.names);
    const variable = Object.hasOwn(this.vars, name) ? this.vars[name] : undefined;
    if (definition && variable) return ANY;
    if (definition) {
      const type = this.lets.get(definition) ?? this.typeOf(definition.body, place.certain);
      this.lets.set(definition, type);
      return type;
    }
    if (name === "now" || name === "today") return ofKinds("timestamp");
    return variable ?? (TYPE_NAMES.has(name) ? ofKinds("type") : ANY);
  }

  private field(node: NodeOf<"field">, place: Place): Type {
    const probing = place.probing || node.optional;
    const outer = this.infer(node.of, { ...place, probing });
    const key = this.infer(node.key, { ...place, probing: false }).constant;
    const wrapped = outer.kinds?.has("optional") === true;
    const holder = wrapped ? (outer.item?.() ?? ANY) : outer;
    let found: Type | undefined = holder.kinds?.has("list") ? (holder.item?.() ?? ANY) : ANY;
    if (typeof key === "string" && holder !== ABSENT) {
      found = mayBe(holder, "map") ? (holder.field ? holder.field(key) : ANY) : undefined;
      const complaint = found ? undefined : noSuchField(textOf(node.of), holder, key);
      const harmless = probing || wrapped;
      this.note(node, place, complaint && harmless ? { ...complaint, severity: "warning", harmless } : complaint);
    }
    if (node.optional || wrapped) return { ...ofKinds("optional"), item: () => found ?? ANY };
    // Only validated arguments are sure to lack what their schema lacks.
    return found ?? (probing && holder.origin?.role === "arguments" ? ABSENT : ANY);
  }

  private logical({ left, right }: NodeOf<"and" | "or">, decisive: boolean, place: Place): Type {
    const from = this.visits.length;
    const first = this.expect(left, place, "bool").constant;
    if (first === decisive) return constant(decisive);
    const until = this.visits.length;
    const second = this.expect(right, first === undefined ? maybe(place) : place, "bool").constant;
    // The right side outweighs an error on the left.
    if (second === decisive) for (const visit of this.visits.slice(from, until)) visit.certain = false;
    return second === decisive || (first !== undefined && second !== undefined) ? constant(second) : BOOL;
  }

  private binary(node: NodeOf<"binary">, place: Place): Type {
    const { operator } = node;
    const comparing = operator === "==" || operator === "!=" || operator === "in";
    const left = comparing ? this.infer(node.left, place) : this.present(node.left, place);
    const right = comparing && operator !== "in" ? this.infer(node.right, place) : this.present(node.right, place);
    const typed = operation(operator, left, right);
    if (comparing && !typed.complaint) this.compare(operator === "in", [node.left, left], [node.right, right], place);
    return this.noted(node, place, typed);
  }

  /** The complaint goes to the side that is written out, since that is the one to fix. */
  private compare(among: boolean, left: [Node, Type], right: [Node, Type], place: Place): void {
    const [[subjectNode, subject], [otherNode, other]] =
      left[0].kind === "literal" && !among ? [right, left] : [left, right];
    const options = !among ? [otherNode] : otherNode.kind === "list" ? otherNode.items : [];
    for (const option of options) {
      const type = !among ? other : option.kind === "literal" ? constant(option.value) : ANY;
      const complaint = neverEqual(textOf(subjectNode), subject, type);
      if (option.kind === "literal" || complaint) this.note(option, place, complaint);
    }
  }

  private call(node: NodeOf<"call" | "method">, place: Place): Type {
    const callee = calleeOf(node, this.names);
    if (callee?.kind === "builtin") return this.builtin(node, callee.overloads, place);
    const args = node.args.map((arg) => this.infer(arg, place));
    if (callee?.kind === "lookup") return this.lookupType(callee.upstream, callee.name);
    if (callee === undefined || ++this.calls > MAX_CALLS) return ANY;
    const { body } = callee.definition;
    const locals = new Map(callee.params.map((name, at) => [name, args[at] ?? ANY]));
    return this.infer(body.tree, { expression: body, locals, certain: place.certain });
  }

  private builtin(node: NodeOf<"call" | "method">, overloads: readonly Overload[], place: Place): Type {
    const { name } = node;
    const operands = childrenOf(node);
    const lazy = name === "default" || name === "orValue" || name === "or";
    const takesNull = lazy || overloads.some(({ params }) => params.includes("any"));
    const types = operands.map((operand, at) => {
      if (lazy) return this.infer(operand, at > 0 ? maybe(place) : { ...place, probing: name === "default" });
      return takesNull ? this.infer(operand, place) : this.present(operand, place);
    });
    const [[a, b], [first = ANY, second = ANY]] = [operands, types];
    if (a && b && (name === "logic.equal" || name === "logic.in"))
      this.compare(name === "logic.in", [a, first], [b, second], place);
    const type = this.noted(node, place, application(name.replace("logic.", ""), overloads, types));
    const kept = name === "default" ? first : name === "orValue" ? first.item?.() : undefined;
    if (kept?.choices && second.constant !== undefined) {
      return { ...either(kept, second), origin: kept.origin, choices: [...kept.choices, second.constant] };
    }
    return name === "without_nulls" ? { ...first, constant: undefined } : type;
  }

  private loop({ macro, of, variable, body }: NodeOf<"loop">, place: Place): Type {
    const list = this.expect(of, place, "list", "map");
    const item = list.kinds?.has("list") ? (list.item?.() ?? ANY) : ANY;
    const inner = binding(maybe(place), variable, item);
    const each = macro === "map" ? this.infer(body, inner) : this.expect(body, inner, "bool");
    return macro === "map" ? listOf(() => each) : macro === "filter" ? listOf(() => item) : BOOL;
  }

  private expect(node: Node, place: Place, ...wanted: Kind[]): Type {
    const type = this.present(node, place);
    if (mayBe(type, ...wanted)) return type;
    const isTest = wanted[0] === "bool";
    const message = `this is ${named(type)}, but ${isTest ? "true or false" : named(ofKinds(...wanted))} is needed`;
    const hint = isTest ? "compare it with something" : `give ${named(ofKinds(...wanted))}`;
    this.note(node, place, { severity: severityOf(type), message, hint });
    return ANY;
  }

  /** An operand for which null is an error. */
  private present(node: Node, place: Place): Type {
    const type = this.infer(node, place);
    if (type.mayBeLeftOut && place.certain) {
      const text = textOf(node);
      const message = `${text} is optional, so this fails for a call of ${type.origin?.owner} that leaves it out`;
      this.note(node, place, {
        severity: "warning",
        message,
        hint: `test ${text} != null first, or write default(${text}, …)`,
      });
    }
    return type;
  }

  private noted(node: Node, place: Place, { type, complaint }: Typed): Type {
    this.note(node, place, complaint);
    return type;
  }

  private note(node: Node, { expression, certain }: Place, complaint: Complaint | undefined): void {
    this.visits.push({ expression, node, complaint, certain });
  }
}

/** The type of an argument that the tool does not have. */
const ABSENT: Type = {};

function maybe(place: Place): Place {
  return { ...place, certain: false };
}

function binding(place: Place, name: string, type: Type): Place {
  return { ...place, locals: new Map([...place.locals, [name, type]]) };
}
