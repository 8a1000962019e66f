import { type Fields, REDACTED } from "./fields.js";

/** A shorter value, such as 1 or "no", turns up everywhere by chance. */
const MIN_VALUE_CHARS = 3;

/** Characters compared for each one of the text. Real records take about ten; text that is made to stall takes millions. */
const MAX_WORK_PER_CHAR = 200;

const WORD = /[\p{L}\p{N}]/u;
/** What stands between a name and its value: `a: `, `a=`, `"a": `, `\"a\":`, `**a**: ` or `a == ` before a literal. */
const SEPARATOR = String.raw`(?:(?<quote>\\*["'])|[*\x60]{1,2})?[ \t]*(?::\*{0,2}|=>?(?!=)|[=!]=(?=[ \t]*(?:\\*["']|\d)))[ \t]*`;
const NEXT_PAIR = /[\r\n]|[,;|&][ \t]*[\w .-]{1,40}[:=]/g;
const END_OF_LITERAL = /[\r\n,}\]]/g;

/** Redacts the value of each `field: value` pair, in whatever notation, and hands it to `onValue`. */
export function redactPairs(text: string, fields: Fields, onValue: (value: string) => void): string {
  const labels = fields.flatMap((steps) => labelsIn(text, steps));
  const name = `(?:${labels.join("|")})`;
  const label = new RegExp(`<(?<tag>${name})(?: [^<>]{0,200})?(?<!/)>|(?<![\\p{L}\\p{N}])${name}${SEPARATOR}`, "giu");
  let [redacted, done] = ["", 0];
  for (let match = label.exec(text); match; match = label.exec(text)) {
    const [start, end] = valueAfter(match, text);
    if (end <= start) continue;
    onValue(text.slice(start, end));
    redacted += text.slice(done, start) + REDACTED;
    done = label.lastIndex = end;
  }
  return redacted + text.slice(done);
}

/** `card.number` is also written "Card number" or cardNumber, and as plain `number` somewhere below `card:`. */
function labelsIn(text: string, steps: readonly string[]): string[] {
  const spell = (words: readonly string[]): string =>
    words
      .flatMap((word) => word.split(/[ _-]/))
      .map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"))
      .join("[ ._-]?");
  const nested = steps.length > 1 && new RegExp(`${spell(steps.slice(-2, -1))}(?:${SEPARATOR}|>)`, "iu").test(text);
  return nested ? [spell(steps), spell(steps.slice(-1))] : [spell(steps)];
}

function valueAfter({ 0: label, index: labelAt, groups }: RegExpExecArray, text: string): [number, number] {
  const start = labelAt + label.length;
  if (groups?.tag) return [start, closingTag(text, start, groups.tag)];
  const quote = quoteAt(text, start);
  if (quote) return [start + quote.length, closingQuote(text, start + quote.length, quote)];
  if (text[start] === "{" || text[start] === "[") return [start, closingBracket(text, start)];
  if (/^[|>]?[+-]?\r?\n/.test(text.slice(start, start + 4))) return indentedBlock(text, start, labelAt);
  const end = groups?.quote ? END_OF_LITERAL : NEXT_PAIR;
  end.lastIndex = start;
  return [start, end.exec(text)?.index ?? text.length];
}

function quoteAt(text: string, at: number): string | undefined {
  return /^\\*["']/.exec(text.slice(at, at + 64))?.[0];
}

function closingTag(text: string, from: number, tag: string): number {
  const at = text.indexOf(`</${tag}>`, from);
  return at < 0 ? text.length : at;
}

function closingQuote(text: string, from: number, quote: string): number {
  // Each level of JSON within JSON doubles the backslashes, those of an escaped quote included.
  const escapes = quote.length - 1;
  for (let [at, run] = [from, 0]; at < text.length; run = text[at++] === "\\" ? run + 1 : 0) {
    if (text[at] === quote.at(-1) && run % (2 * quote.length) === escapes) return at - escapes;
  }
  return text.length;
}

function closingBracket(text: string, from: number): number {
  for (let [at, depth] = [from, 0]; at < text.length; at++) {
    const char = text[at];
    const quote = char === '"' || char === "\\" ? quoteAt(text, at) : undefined;
    if (quote) at = closingQuote(text, at + quote.length, quote) + quote.length - 1;
    else if (char === "{" || char === "[") depth++;
    else if ((char === "}" || char === "]") && --depth === 0) return at + 1;
  }
  return text.length;
}

/** The line below a label, and further ones while they are indented more than it or are items of a list. */
function indentedBlock(text: string, from: number, labelAt: number): [number, number] {
  const column = labelAt - text.lastIndexOf("\n", labelAt) - 1;
  const line = /\r?\n([ \t]*)(- )?[^\r\n]*/y;
  const first = text.indexOf("\n", from);
  let end = (line.lastIndex = first);
  for (let match = line.exec(text); match; match = line.exec(text)) {
    const indented = (match[1]?.length ?? 0) + (match[2] ? 1 : 0) > column;
    // After a label with no value comes the next label.
    if (!indented && (end > first || match[0].includes(":"))) break;
    end = line.lastIndex;
  }
  return end === first ? [from, from] : [end - text.slice(first, end).trimStart().length, end];
}

/** Redacts each of `values` wherever it is not just a part of a longer word or number. Past its bound, all the rest. */
export function valueRedactor(values: ReadonlySet<string>): (text: string) => string {
  // Looked up by their first characters, so that a list of ten thousand records costs one pass.
  const lengths = new Map<string, Set<number>>();
  for (const value of [...values].sort((a, b) => b.length - a.length)) {
    const head = value.slice(0, MIN_VALUE_CHARS);
    if (value.length >= MIN_VALUE_CHARS) lengths.set(head, (lengths.get(head) ?? new Set()).add(value.length));
  }
  return (text) => (lengths.size === 0 ? text : redactValues(text, values, lengths));
}

function redactValues(text: string, values: ReadonlySet<string>, lengths: ReadonlyMap<string, Set<number>>): string {
  const insideWord = (at: number): boolean => WORD.test(text[at - 1] ?? "") && WORD.test(text[at] ?? "");
  let [redacted, done, work] = ["", 0, 0];
  const standsAt = (at: number, size: number): boolean => {
    const piece = text.slice(at, at + size);
    work += piece.length;
    return piece.length === size && values.has(piece) && !insideWord(at + size);
  };
  for (let at = 0; at < text.length; at++) {
    const candidates = lengths.get(text.slice(at, at + MIN_VALUE_CHARS));
    if (!candidates || insideWord(at)) continue;
    if (work > MAX_WORK_PER_CHAR * (text.length + 1000)) return redacted + text.slice(done, at) + REDACTED;
    const length = [...candidates].find((size) => standsAt(at, size));
    if (length === undefined) continue;
    redacted += text.slice(done, at) + REDACTED;
    done = at + length;
    at = done - 1;
  }
  return redacted + text.slice(done);
}
