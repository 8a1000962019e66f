import type { FailureClass } from "./codes.js";

export function rule(kind: FailureClass, ...patterns: string[]): { kind: FailureClass; pattern: RegExp } {
  return { kind, pattern: new RegExp(String.raw`\b(?:${patterns.join("|")})`) };
}
