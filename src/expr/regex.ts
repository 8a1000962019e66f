import { createRequire } from "node:module";
import { LRUCache } from "lru-cache";
import type { RE2JS } from "re2js";
import { messageOf } from "../base/problem.js";
import { nfc } from "../base/unicode.js";
import { fail } from "./failure.js";
import { slicer } from "./text.js";

// Evaluation is synchronous and most rulebooks have no pattern, so the engine is required on first use.
const require = createRequire(import.meta.url);

const patterns = new LRUCache<string, RE2JS>({
  max: 1000,
  memoMethod(pattern) {
    const engine = require("re2js") as { RE2JS: typeof RE2JS };
    try {
      return engine.RE2JS.compile(nfc(pattern));
    } catch (error) {
      return fail(`the pattern is not valid RE2 (${messageOf(error).replace(/^error parsing regexp: |: `.*$/gs, "")})`);
    }
  },
});

export function matches(text: string, pattern: string): boolean {
  return patterns.memo(pattern).test(nfc(text));
}

/** Every match; where the pattern has a group, what the first group matched. */
export function findAll(text: string, pattern: string): string[] {
  const matcher = patterns.memo(pattern).matcher(nfc(text));
  const slice = slicer(text);
  const group = Math.min(1, matcher.groupCount());
  const found: string[] = [];
  while (matcher.find()) found.push(slice(matcher.start(group), matcher.end(group)));
  return found;
}
