import { createRequire } from "node:module";
import { LRUCache } from "lru-cache";
import type { RE2JS } from "re2js";
import { messageOf } from "../base/problem.js";
import { fail } from "./failure.js";

// Evaluation is synchronous and most rule books have no pattern, so the engine is required on first use.
const require = createRequire(import.meta.url);

const patterns = new LRUCache<string, RE2JS>({
  max: 1000,
  memoMethod(pattern) {
    const engine = require("re2js") as { RE2JS: typeof RE2JS };
    try {
      return engine.RE2JS.compile(pattern);
    } catch (error) {
      return fail(`the pattern is not valid RE2 (${messageOf(error).replace(/^error parsing regexp: |: `.*$/gs, "")})`);
    }
  },
});

export function matches(text: string, pattern: string): boolean {
  return patterns.memo(pattern).test(text);
}

/** Every match; where the pattern has a group, what the first group matched. */
export function findAll(text: string, pattern: string): string[] {
  const matcher = patterns.memo(pattern).matcher(text);
  const group = Math.min(1, matcher.groupCount());
  const found: string[] = [];
  while (matcher.find()) found.push(matcher.group(group) ?? "");
  return found;
}
