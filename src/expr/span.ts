/** A node's range in `source`. `focus` is where its own name starts, such as the `b` of `a.b`. */
export type Span = { source: string; start: number; end: number; focus: number };

const STRING_LITERAL = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g;

/** A node as its author wrote it, on one line. */
export function textOf({ span }: { span: Span }): string {
  const text = span.source.slice(span.start, span.end);
  // The parser's ranges leave out the brackets around a first or last operand.
  let [unopened, unclosed] = [0, 0];
  for (const character of text.replace(STRING_LITERAL, "")) {
    if (character === "(") unclosed++;
    else if (character === ")" && unclosed > 0) unclosed--;
    else if (character === ")") unopened++;
  }
  return `${"(".repeat(unopened)}${text.replace(/\s+/g, " ")}${")".repeat(unclosed)}`;
}
