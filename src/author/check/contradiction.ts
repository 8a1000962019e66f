import { attempt } from "../../expr/evaluate.js";
import { operate } from "../../expr/operators.js";
import { textOf } from "../../expr/span.js";
import { type Node, type Operator } from "../../expr/tree.js";
import { isNumber, type Value } from "../../expr/values.js";

type Demand = { subject: string; values: Value[]; holds: (value: Value) => Value };

const COMPARISONS: readonly Operator[] = ["==", "!=", "<", "<=", ">", ">=", "in"];

/** The text of something that a condition wants in ways that exclude each other, as in `n > 500 && n < 100`. */
export function contradicted(condition: Node): string | undefined {
  const demands = conjuncts(condition).flatMap((node) => demandOf(node) ?? []);
  return demands.find(({ subject }) => {
    const all = demands.filter((demand) => demand.subject === subject);
    const meetsAll = (value: Value): boolean =>
      all.every(({ holds }) => {
        const result = attempt(() => holds(value));
        return "value" in result && result.value === true;
      });
    return all.length > 1 && !candidates(all.flatMap(({ values }) => values)).some(meetsAll);
  })?.subject;
}

function conjuncts(node: Node): Node[] {
  if (node.kind === "call" && node.name === "logic.truthy") return node.args.flatMap(conjuncts);
  return node.kind === "and" ? [...conjuncts(node.left), ...conjuncts(node.right)] : [node];
}

function demandOf(node: Node): Demand | undefined {
  if (node.kind !== "binary" || !COMPARISONS.includes(node.operator)) return undefined;
  const { operator } = node;
  const [left, right] = [writtenOut(node.left), writtenOut(node.right)];
  if (right !== undefined) {
    const values = Array.isArray(right) ? [right, ...right] : [right];
    return { subject: textOf(node.left), values, holds: (value) => operate(operator, value, right) };
  }
  if (left === undefined || operator === "in") return undefined;
  return { subject: textOf(node.right), values: [left], holds: (value) => operate(operator, left, value) };
}

function writtenOut(node: Node): Value | undefined {
  if (node.kind !== "list") return node.kind === "literal" ? node.value : undefined;
  const items = node.items.map(writtenOut);
  return items.every((item) => item !== undefined) ? items : undefined;
}

/** If any value meets comparisons with these constants, one of these does: a constant, or a value beside or between them. */
function candidates(constants: Value[]): Value[] {
  const numbers = constants.filter(isNumber).map(Number);
  const texts = constants.filter((value) => typeof value === "string");
  return [
    ...constants,
    ...numbers.flatMap((a) => [a - 1, a + 1, ...numbers.map((b) => (a + b) / 2)]),
    ...texts.map((text) => `${text}\0`),
    "",
  ];
}
