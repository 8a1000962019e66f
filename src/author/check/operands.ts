import { didYouMean } from "../../base/nearest.js";
import { attempt } from "../../expr/evaluate.js";
import { equal, operate } from "../../expr/operators.js";
import { acceptsAt, invoke, type Overload, takes } from "../../expr/overload.js";
import type { Operator } from "../../expr/tree.js";
import { describeKind, type Kind, kindOf, type Value } from "../../expr/values.js";
import { firstFew, nearestOrAll } from "./hints.js";
import type { Complaint } from "./notes.js";
import { ANY, constant, kindsOf, ofKinds, SAMPLES, type Type } from "./type.js";

export type Typed = { type: Type; complaint?: Complaint };

export function named(type: Type): string {
  const kinds = kindsOf(type).filter((kind) => kind !== "null" || type.kinds?.size === 1);
  return type.kinds ? [...new Set(kinds.map(describeKind))].join(" or ") : "a value";
}

export function severityOf(...types: Type[]): Complaint["severity"] {
  return types.some(({ origin }) => origin?.role === "output") ? "warning" : "error";
}

/** The value of a computation whose operands are all constant. */
function folded(operands: Type[], compute: (values: Value[]) => Value): Type | undefined {
  const values = operands.flatMap((operand) => (operand.constant === undefined ? [] : [operand.constant]));
  const result = values.length === operands.length ? attempt(() => compute(values)) : undefined;
  return result && "value" in result ? constant(result.value) : undefined;
}

export function operation(operator: Operator, left: Type, right: Type): Typed {
  const gives = kindsOf(left).flatMap((a) =>
    kindsOf(right).flatMap((b) => {
      const result = attempt(() => operate(operator, SAMPLES[a], SAMPLES[b]));
      return "value" in result ? [kindOf(result.value)] : [];
    }),
  );
  if (gives.length === 0) {
    const message = `"${operator}" does not work on ${named(left)} and ${named(right)}`;
    return {
      type: ANY,
      complaint: { severity: severityOf(left, right), message, hint: hintFor(operator, left, right) },
    };
  }
  const type = folded([left, right], ([a = null, b = null]) => operate(operator, a, b)) ?? ofKinds(...gives);
  if (operator === "/" && isOnly(left, "int") && isOnly(right, "int")) {
    if (folded([left, right], ([a = null, b = null]) => operate("%", a, b))?.constant === 0n) return { type };
    const hint = "write double(a) / b to keep it, or floor(double(a) / b) to say that you mean this";
    return {
      type,
      complaint: { severity: "warning", message: "whole numbers divide with no fraction: 7 / 2 is 3", hint },
    };
  }
  return { type };
}

function isOnly({ kinds }: Type, ...wanted: Kind[]): boolean {
  return kinds !== undefined && [...kinds].every((kind) => wanted.includes(kind));
}

function hintFor(operator: Operator, left: Type, right: Type): string {
  const has = (kind: Kind): boolean => [left, right].some(({ kinds }) => kinds?.has(kind));
  if (operator === "in") return has("string") ? "for text, write text.contains(part)" : "put a list on the right";
  if (has("optional")) return "give a default for a missing value";
  if (has("duration") && has("string")) return "read the text with timestamp(x) or duration(x)";
  if (has("duration")) return 'write a length of time as duration("30d")';
  if (has("timestamp")) return 'read text with timestamp(x), and write a length of time as duration("30d")';
  if (has("list") || has("map")) return "use size(x), or one of its fields or items";
  return has("string")
    ? "take the quotes off a number, or convert with double(x) or string(x)"
    : "use two values of one type";
}

export function application(name: string, overloads: readonly Overload[], args: Type[]): Typed {
  const fitting = overloads.filter(
    (one) => takes(one, args.length) && args.every((arg, at) => kindsOf(arg).some((kind) => acceptsAt(one, at, kind))),
  );
  if (fitting.length === 0) {
    const message = `${name} does not work on ${args.map(named).join(" and ")}`;
    const forms = overloads.map(({ params }) => `(${params.join(", ")})`).join(" or ");
    const hint = name === "contains" && args[0]?.kinds?.has("list") ? "write x in list" : `it takes ${forms}`;
    return { type: ANY, complaint: { severity: severityOf(...args), message, hint } };
  }
  const gives = fitting.flatMap(({ returns }) => (returns === "any" ? [] : [returns]));
  const type = gives.length === fitting.length ? ofKinds(...gives) : ANY;
  return { type: folded(args, (values) => invoke(name, overloads, values)) ?? type };
}

/** Why `subject` can never be `other`, which would make a comparison quietly false. */
export function neverEqual(text: string, subject: Type, other: Type): Complaint | undefined {
  const value = other.constant;
  if (value === null) return undefined;
  const severity = severityOf(subject, other);
  if (!kindsOf(subject).some((a) => kindsOf(other).some((b) => family(a).includes(b)))) {
    const quoted = typeof value === "string" && /^(true|false|-?[\d.]+)$/.test(value);
    const hint = quoted ? "take the quotes off" : value === undefined ? "convert one side" : `give ${named(subject)}`;
    return {
      severity,
      message: `${text} is ${named(subject)}, so it never equals ${named(other)}`,
      hint,
      harmless: true,
    };
  }
  const { choices } = subject;
  if (value === undefined || !isOnly(other, "string", "int", "double") || !choices?.length) return undefined;
  if (choices.some((choice) => equal(choice, value))) return undefined;
  const near =
    typeof value === "string"
      ? didYouMean(
          value,
          choices.filter((it) => typeof it === "string"),
        )
      : undefined;
  return {
    severity,
    message: `${text} is never ${typeof value === "bigint" ? value : JSON.stringify(value)}`,
    hint: near ?? `it is one of ${firstFew(choices.map((choice) => JSON.stringify(choice)))}`,
    harmless: true,
  };
}

function family(kind: Kind): Kind[] {
  if (kind === "int" || kind === "double") return ["int", "double"];
  return kind === "string" || kind === "timestamp" ? ["string", "timestamp"] : [kind];
}

export function noSuchField(text: string, holder: Type, name: string): Complaint {
  const { origin, fieldNames = [] } = holder;
  const severity = severityOf(holder);
  if (!holder.kinds?.has("map") && holder.kinds) {
    const hint = /^(length|size|count)$/.test(name)
      ? `write size(${text})`
      : holder.kinds.has("list")
        ? `write ${text}.exists(x, x.${name} …) or ${text}[0].${name}`
        : "leave the field out";
    return { severity, message: `${text} is ${named(holder)}, which has no field "${name}"`, hint };
  }
  const message =
    origin?.role === "arguments"
      ? `${origin.owner} has no argument "${name}"${text === "args" ? "" : ` in ${text}`}`
      : `${text} has no field "${name}"${origin?.role === "output" ? ` in the output schema of ${origin.owner}` : ""}`;
  return { severity, message, hint: nearestOrAll(name, fieldNames) };
}
