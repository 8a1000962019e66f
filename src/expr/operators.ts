import { nfc } from "../base/unicode.js";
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
      if (Array.isArray(right)) return includes(right, left);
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
    return Array.isArray(right) && left.length === right.length && left.every((item, at) => hasMember(right, at, item));
  }
  if (isMap(left)) {
    const fields = Object.entries(left);
    return (
      isMap(right) &&
      fields.length === Object.keys(right).length &&
      fields.every(([key, it]) => hasMember(right, key, it))
    );
  }
  return order(left, right) === 0;
}

function includes(list: Value[], value: Value): boolean {
  const text = typeof value === "string" ? nfc(value) : undefined;
  return list.some((item) =>
    text !== undefined && typeof item === "string" ? nfc(item) === text : equal(value, item),
  );
}

function hasMember(holder: Value, key: Value, expected: Value): boolean {
  const found = member(holder, key);
  return found !== undefined && equal(expected, found);
}

export function compare(left: Value, right: Value): number {
  return order(left, right) ?? fail(`cannot compare ${describe(left)} with ${describe(right)}`);
}

function order(left: Value, right: Value): number | undefined {
  const pair = comparands(left, right);
  return pair && (pair[0] < pair[1] ? -1 : Number(pair[0] > pair[1]));
}

/** Two values as primitives of one type, which JavaScript's operators compare correctly. Undefined if they have no order. */
export function comparands(
  left: Value,
  right: Value,
): [string, string] | [number, number] | [bigint, bigint] | undefined {
  if (typeof left === "string" && typeof right === "string") return [nfc(left), nfc(right)];
  if (typeof left === "bigint" && typeof right === "bigint") return [left, right];
  if (isNumber(left) && isNumber(right)) return [Number(left), Number(right)];
  if (typeof left === "boolean" && typeof right === "boolean") return [Number(left), Number(right)];
  if (left instanceof Duration && right instanceof Duration) return [left.ms, right.ms];
  // JSON has no timestamps, so text beside one is read as one.
  if (isTime(left) && isTime(right)) return [asTimestamp(left).getTime(), asTimestamp(right).getTime()];
  return undefined;
}

function isTime(value: Value): value is Date | string {
  return value instanceof Date || typeof value === "string";
}

export function calculate(operator: Arithmetic, left: Value, right: Value): Value {
  if (isNumber(left) && isNumber(right)) {
    if ((operator === "/" || operator === "%") && Number(right) === 0) fail("division by zero");
    return typeof left === "bigint" && typeof right === "bigint"
      ? int(INT_ARITHMETIC[operator](left, right))
      : double(DOUBLE_ARITHMETIC[operator](Number(left), Number(right)));
  }
  if (operator === "+") {
    if (typeof left === "string" && typeof right === "string") return left + right;
    if (Array.isArray(left) && Array.isArray(right)) return [...left, ...right];
    if (left instanceof Duration && right instanceof Date) return calculate("+", right, left);
  }
  if (right instanceof Duration && (operator === "+" || operator === "-")) {
    if (left instanceof Duration) return new Duration(DOUBLE_ARITHMETIC[operator](left.ms, right.ms));
    if (left instanceof Date) return timestampAt(DOUBLE_ARITHMETIC[operator](left.getTime(), right.ms));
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

const INT_ARITHMETIC: Record<Arithmetic, (a: bigint, b: bigint) => bigint> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
};

const DOUBLE_ARITHMETIC: Record<Arithmetic, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
};
