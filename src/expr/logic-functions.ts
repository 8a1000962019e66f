import jsonLogic, { type RulesLogic } from "json-logic-js";
import { nfc } from "../base/unicode.js";
import { fail } from "./failure.js";
import { scalarText } from "./functions.js";
import { comparands, double, equal, negate } from "./operators.js";
import { type Builtins, overload, repeating } from "./overload.js";
import { describe, isNumber, type Value } from "./values.js";

/**
 * JSON Logic's operators. json-logic-js computes them, but it coerces: there, a missing amount is under 100. So each
 * one's operands are checked here first. The dot in the names keeps them out of CEL's reach.
 */
export const LOGIC_FUNCTIONS: Builtins = new Map(
  Object.entries({
    "logic.truthy": [overload(["any"], "bool", (value) => jsonLogic.truthy(value))],
    "logic.equal": [overload(["any", "any"], "bool", strictlyEqual)],
    "logic.in": [
      overload(["any", "list"], "bool", isInList),
      overload(["string", "string"], "bool", (part, text) => apply("in", [nfc(part), nfc(text)])),
    ],
    "logic.cat": [repeating("any", "string", (values) => apply("cat", values.map(scalarText)))],
    "logic.substr": [
      overload(["string", "number"], "string", substr),
      overload(["string", "number", "number"], "string", substr),
    ],
    "logic.merge": [repeating("any", "list", (values) => apply("merge", values))],
    "logic.+": [repeating("number", "double", (numbers) => arithmetic("+", numbers))],
    "logic.*": [repeating("number", "double", (numbers) => arithmetic("*", numbers))],
    "logic.-": [
      repeating("number", "double", (numbers) => arithmetic("-", numbers)),
      overload(["duration"], "duration", negate),
    ],
    "logic./": [repeating("number", "double", (numbers) => arithmetic("/", numbers))],
    "logic.%": [repeating("number", "double", (numbers) => arithmetic("%", numbers))],
  }),
);

/** JSON Logic's `<`, `<=`, `>` and `>=`. */
export function compareInLogic(operator: string, left: Value, right: Value): Value {
  return apply(operator, comparands(left, right) ?? mismatch(left, right));
}

/** The operands go in as data. Written into the rule, an argument such as `{"var": "x"}` would be run. */
function apply(operator: string, operands: readonly Value[]): Value {
  const rule = { [operator]: operands.map((_, index) => ({ var: index })) };
  return jsonLogic.apply(rule as RulesLogic, operands) as Value;
}

function arithmetic(operator: string, numbers: (number | bigint)[]): number {
  const operands = numbers.map(Number);
  if ((operator === "/" || operator === "%") && operands[1] === 0) fail("division by zero");
  return double(Number(apply(operator, operands)));
}

function substr(text: string, ...range: (number | bigint)[]): Value {
  return apply("substr", [nfc(text), ...range.map(Number)]);
}

/** JSON Logic says that "20" equals 20 and CEL that it does not. Either answer could be the one that helps a caller. */
function strictlyEqual(left: Value, right: Value): boolean {
  if (!isComparable(left, right)) mismatch(left, right);
  const scalars = comparands(left, right);
  // The library compares lists and maps by identity, so that none would ever be equal.
  return scalars ? apply("===", scalars) === true : equal(left, right);
}

function isInList(value: Value, list: Value[]): Value {
  const alike = list.filter((item) => isComparable(value, item));
  if (alike.length === 0 && list[0] !== undefined) mismatch(value, list[0]);
  const isPlain = (typeof value === "string" || isNumber(value)) && !alike.some((item) => item instanceof Date);
  if (!isPlain) return alike.some((item) => strictlyEqual(value, item));
  const plain = (item: Value): Value => (typeof item === "string" ? nfc(item) : isNumber(item) ? Number(item) : item);
  return apply("in", [plain(value), alike.map(plain)]);
}

function isComparable(left: Value, right: Value): boolean {
  return [left, right].some((side) => side === null || side instanceof Date) || describe(left) === describe(right);
}

function mismatch(left: Value, right: Value): never {
  return fail(`cannot compare ${describe(left)} with ${describe(right)}`);
}
