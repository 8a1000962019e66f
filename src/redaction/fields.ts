import { nfc } from "../base/unicode.js";

export const REDACTED = "[redacted]";

/** The names along a dotted path, in lower case and without list positions: `Cards[0].number` is cards, number. */
export function stepsOf(path: string): string[] {
  return nfc(path)
    .toLowerCase()
    .split(/\.|\[[^[\]]*\]/)
    .filter((step) => !/^\d*$/.test(step));
}

/** The fields to redact, each as its steps. */
export type Fields = readonly (readonly string[])[];

export function parseFields(fields: readonly string[]): Fields {
  return fields.map(stepsOf).filter((steps) => steps.length > 0);
}

/** Whether `path` leads to one of the fields or into one, from any depth. */
export function isRedacted(path: readonly string[], fields: Fields): boolean {
  return fields.some((field) => path.some((_, start) => field.every((step, index) => path[start + index] === step)));
}

/** What `fields` are called once an expression has picked a part: after `result.card`, `card.number` is `number`. */
export function fieldsBelow(fields: readonly string[], expression: string): string[] {
  const named = wordsIn(expression);
  return parseFields(fields).flatMap((steps) =>
    steps.slice(0, -1).flatMap((step, index) => (named.has(step) ? [steps.slice(index + 1).join(".")] : [])),
  );
}

/** Whether an expression names one of the fields, so that its value may be that field's with no name on it. */
export function picksField(fields: readonly string[], expression: string): boolean {
  const named = wordsIn(expression);
  return parseFields(fields).some((steps) => steps.every((step) => named.has(step)));
}

/** Stands in a list of fields for all that a lookup answers. No field has such a name. */
export const wholeAnswerOf = (lookup: string): string => `${lookup}()`;

const wordsIn = (expression: string): Set<string> =>
  new Set(
    nfc(expression)
      .toLowerCase()
      .split(/[^\p{L}\p{N}_@$-]+/u),
  );
