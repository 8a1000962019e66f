import type { Json } from "./json.js";

/** The position of a number in a JSON text. */
export type Span = { start: number; end: number };

/** What `JSON.parse` would silently round, or accept although it could overflow the stack later. */
export type JsonFlaw = { kind: "too_deep" } | { kind: "inexact"; first: string; spans: Span[] };

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const NUMBER = /-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
/** Every integer of fewer digits fits a double. */
const UNSAFE_DIGITS = 16;

/** Looks, in one pass and without parsing, for nesting past `maxDepth` and for numbers that parsing would change. */
export function inspectJson(text: string, maxDepth: number, isInexact = losesWholeDigits): JsonFlaw | undefined {
  const spans: Span[] = [];
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (code === 0x7b || code === 0x5b) {
      if (++depth > maxDepth) return { kind: "too_deep" };
    } else if (code === 0x7d || code === 0x5d) depth--;
    else if (code === 0x2d || (code >= 0x30 && code <= 0x39)) {
      NUMBER.lastIndex = at;
      if (!NUMBER.test(text)) continue;
      const end = NUMBER.lastIndex;
      if (end - at > 4 && isInexact(text.slice(at, end))) spans.push({ start: at, end });
      at = end - 1;
    }
  }
  const [first] = spans;
  return first && { kind: "inexact", first: text.slice(first.start, first.end), spans };
}

export class TooDeep extends Error {
  constructor(maxDepth: number) {
    super(`it is nested more than ${maxDepth} levels deep (bounds.depth)`);
  }
}

/** Like `JSON.parse`, but a number that a double cannot hold becomes a string of its digits. Also throws TooDeep. */
export function parseExact(text: string, maxDepth: number, isInexact = losesWholeDigits): Json {
  const flaw = inspectJson(text, maxDepth, isInexact);
  if (flaw === undefined) return JSON.parse(text) as Json;
  if (flaw.kind === "too_deep") throw new TooDeep(maxDepth);
  // Adding quotes could turn invalid JSON into valid JSON, as with a number in the place of a key.
  JSON.parse(text);
  let [quoted, from] = ["", 0];
  for (const { start, end } of flaw.spans) {
    quoted += `${text.slice(from, start)}"${text.slice(start, end)}"`;
    from = end;
  }
  return JSON.parse(quoted + text.slice(from)) as Json;
}

function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}

/** A fraction or an exponent is meant as a double. Only an integer can be a record's id. */
function losesWholeDigits(literal: string): boolean {
  if (literal.includes("e") || literal.includes("E")) return !Number.isFinite(Number(literal));
  if (literal.length < UNSAFE_DIGITS) return false;
  const [whole = ""] = literal.split(".", 1);
  return whole.length >= UNSAFE_DIGITS && String(Number(whole)) !== whole;
}
