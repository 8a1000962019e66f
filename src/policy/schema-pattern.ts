import { createRequire } from "node:module";
import { type Reading, translatePattern } from "./pattern-dialects.js";

// RE2 is slow to load, and validating a call is synchronous.
const load = createRequire(import.meta.url);

type Matcher = { test(text: string): boolean };

/** Matches what the pattern matches with ASCII classes, as in Go, or with Unicode ones, as in Python. Throws if it cannot be read. */
export function compilePattern(pattern: string): Matcher & { toString(): string } {
  const ascii = compileReading(pattern, false);
  let unicode: Matcher | undefined;
  const matchesUnicode = (text: string): boolean =>
    /[^ -~]/.test(text) && (unicode ??= attempt(() => compileReading(pattern, true)) ?? ascii).test(text);
  // Ajv tells a schema's patterns apart by `toString`.
  return { test: (text) => ascii.test(text) || matchesUnicode(text), toString: () => pattern };
}

export function isReadablePattern(pattern: string): boolean {
  return attempt(() => compilePattern(pattern)) !== undefined;
}

/** In linear time, unless the pattern needs look-around or back-references. */
function compileReading(pattern: string, unicode: Reading["unicode"]): Matcher {
  const { RE2JS } = load("re2js") as typeof import("re2js");
  const linear = translatePattern(pattern, { engine: "re2", unicode });
  const flagged = (linear.flags && `(?${linear.flags})`) + RE2JS.translateRegExp(linear.source);
  // RE2's translation reads an escape that it does not know as the letter itself.
  const compiled = /\\[RXKGHN]|\\k</.test(linear.source.replaceAll("\\\\", ""))
    ? undefined
    : attempt(() => RE2JS.compile(flagged));
  if (compiled) return compiled;
  const { source, flags } = translatePattern(pattern, { engine: "javascript", unicode });
  // So does JavaScript without the `u` flag, which otherwise only forgives stray brackets.
  const needsStrict = /\\[^\W\dbBdDfknrsStuvwWx]|\[:/.test(source.replaceAll("\\\\", ""));
  return attempt(() => new RegExp(source, `${flags}u`)) ?? new RegExp(source, needsStrict ? `${flags}u` : flags);
}

function attempt<T>(compile: () => T): T | undefined {
  try {
    return compile();
  } catch {
    return undefined;
  }
}
