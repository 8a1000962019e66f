import type { Scalar } from "yaml";

const ESCAPE_OR_CHARACTER = /\\(?:x..|u....|U........|[^])|\S/g;
const BLANK_ESCAPE = /^\\[\sfnrtv_LP]/;

/**
 * The position in the file of a range of a scalar's value. Folding and indentation change only white space, so the nth
 * visible character of the value is the nth of its source, escapes aside.
 */
export function rangeInSource(
  node: Scalar,
  text: string,
  offset: number,
  length: number,
): [start: number, end: number] {
  const value = String(node.value);
  const visibleBefore = (index: number): number => value.slice(0, index).replaceAll(/\s/g, "").length;
  const places = visibleCharacters(node, text);
  const [start] = places[visibleBefore(offset)] ?? places.at(-1) ?? node.range ?? [0];
  const [, end] = places[visibleBefore(offset + length) - 1] ?? places.at(-1) ?? [0, 0];
  return [start, Math.max(end, start + 1)];
}

function visibleCharacters({ type, range }: Scalar, text: string): [start: number, end: number][] {
  let [start = 0, end = 0] = range ?? [];
  if (type === "BLOCK_FOLDED" || type === "BLOCK_LITERAL") start = text.indexOf("\n", start) + 1;
  else if (type !== "PLAIN") [start, end] = [start + 1, end - 1];
  const unit = type === "QUOTE_DOUBLE" ? ESCAPE_OR_CHARACTER : type === "QUOTE_SINGLE" ? /''|\S/g : /\S/g;
  return [...text.slice(start, end).matchAll(unit)]
    .filter(([found]) => !BLANK_ESCAPE.test(found))
    .map(({ 0: found, index }) => [start + index, start + index + found.length]);
}
