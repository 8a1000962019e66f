import { fail } from "./failure.js";
import { asTimestamp, timestampAt } from "./time.js";
import type { Operator } from "./tree.js";
import { describe, Duration, isMap, isNumber, member, Optional, TypeValue, type Value } from "./values.js";

type Arithmetic = "+" | "-" | "*" | "/" | "%";

export function operate(operator: Operator, left: Value, right: Value): Value {
  switch (operator) {
    case "==":
      return equal(left, right);
    case "!=":
      return !equal(left, right);
    case "<":
      return compare(left, right) < 0;
    case "<=":
      return compare(left, right) <= 0;
    case ">":
      return compare(left, right) > 0;
    case ">=":
      return compare(left, right) >= 0;
    case "in":
      if (Array.isArray(right)) return right.some((item) => equal(left, item));
      if (isMap(right)) return left !== null && member(right, left) !== undefined;
      return fail(`"in" needs a list or a map, not ${describe(right)}`);
    default:
      return calculate(operator, left, right);
  }
}

export function equal(left: Value, right: Value): boolean {
  if (left === right) return true;
  // Quietly false would let `args.?x == 1` pass for a rule that works.
  if (left instanceof Optional !== right instanceof Optional) return compare(left, right) === 0;
  if (left instanceof Optional && right instanceof Optional) {
    return left.value === undefined || right.value === undefined
      ? left.value === right.value
      : equal(left.value, right.value);
  }
  if (left instanceof TypeValue) return right instanceof TypeValue && left.name === right.name;
  if (Array.isArray(left)) {
    return Array.isArray(right) && left.length === right.length && left.every((item, at) => holds(right, at, item));
  }
  if (isMap(left)) {
    const fields = Object.entries(left);
    return (
      isMap(right) && fields.length === Object.keys(right).length && fields.every(([key, it]) => holds(right, key, it))
    );
  }
  return order(left, right) === 0;
}

function holds(holder: Value, key: Value, expected: Value): boolean {
  const found = member(holder, key);
  return found !== undefined && equal(expected, found);
}

export function compare(left: Value, right: Value): number {
  return order(left, right) ?? fail(`cannot compare ${describe(left)} with ${describe(right)}`);
}

function order(left: Value, right: Value): number | undefined {
  if ((isNumber(left) && isNumber(right)) || (typeof left === "string" && typeof right === "string")) {
    return left < right ? -1 : left > right ? 1 : 0;
  }
  if (typeof left === "boolean" && typeof right === "boolean") return Number(left) - Number(right);
  if (left instanceof Duration && right instanceof Duration) return left.ms - right.ms;
  // JSON has no timestamps, so text beside one is read as one.
  if (isTime(left) && isTime(right)) return asTimestamp(left).getTime() - asTimestamp(right).getTime();
  return undefined;
}

function isTime(value: Value): value is Date | string {
  return value instanceof Date || typeof value === "string";
}

export function calculate(operator: Arithmetic, left: Value, right: Value): Value {
  if (isNumber(left) && isNumber(right)) {
    if ((operator === "/" || operator === "%") && Number(right) === 0) fail("division by zero");
    return typeof left === "bigint" && typeof right === "bigint"
      ? int(WHOLE[operator](left, right))
      : double(FRACTIONAL[operator](Number(left), Number(right)));
  }
  if (operator === "+") {
    if (typeof left === "string" && typeof right === "string") return left + right;
    if (Array.isArray(left) && Array.isArray(right)) return [...left, ...right];
    if (left instanceof Duration && right instanceof Date) return calculate("+", right, left);
  }
  if (right instanceof Duration && (operator === "+" || operator === "-")) {
    if (left instanceof Duration) return new Duration(FRACTIONAL[operator](left.ms, right.ms));
    if (left instanceof Date) return timestampAt(FRACTIONAL[operator](left.getTime(), right.ms));
  }
  if (operator === "-" && left instanceof Date && right instanceof Date) {
    return new Duration(left.getTime() - right.getTime());
  }
  if (operator === "*" && left instanceof Duration && isNumber(right)) {
    return new Duration(double(left.ms * Number(right)));
  }
  return fail(`"${operator}" does not work on ${describe(left)} and ${describe(right)}`);
}

export function negate(value: Value): Value {
  if (value instanceof Duration) return new Duration(-value.ms);
  return isNumber(value) ? calculate("-", 0n, value) : fail(`"-" does not work on ${describe(value)}`);
}

export function int(value: bigint): bigint {
  return BigInt.asIntN(64, value) === value ? value : fail("the number is out of range");
}

/** JSON has no infinity and no NaN, and NaN would make every comparison quietly false. */
export function double(value: number): number {
  return Number.isFinite(value) ? value : fail("the number is out of range");
}

const WHOLE: Record<Arithmetic, (a: bigint, b: bigint) => bigint> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
};

const FRACTIONAL: Record<Arithmetic, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
};
