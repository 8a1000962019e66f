import { z } from "zod";
import { didYouMean } from "../base/nearest.js";

export type Path = readonly (string | number)[];

/** One way in which a value violates its schema. It never quotes the value. */
export interface SchemaViolation {
  path: Path;
  kind: "unknown_key" | "bad_key" | "missing" | "bad_value";
  message: string;
  hint: string | undefined;
  /** The types that would have been valid. */
  expected: string[];
}

type Issue = z.core.$ZodIssue;

const TYPE_WORDS: Record<string, string> = {
  array: "a list",
  boolean: "true or false",
  int: "a whole number",
  number: "a number",
  object: "a map of keys and values",
  record: "a map of keys and values",
  string: "text",
};

/** As in `rules[0].when`. */
export function pathText(path: Path): string {
  return path.map((step, index) => (typeof step === "number" ? `[${step}]` : index ? `.${step}` : step)).join("");
}

/** A schema's own messages are written "must be …; how to fix it". */
export function fit<T>(schema: z.ZodType<T>, value: unknown): { data: T } | { violations: SchemaViolation[] } {
  const result = schema.safeParse(value, { reportInput: true, error: issueMessage });
  if (result.success) return { data: result.data };
  const all = result.error.issues.flatMap((issue) => violationsOf(issue, []));
  const isMisspelt = ({ kind, path }: SchemaViolation): boolean =>
    kind === "missing" &&
    all.some(
      (other) =>
        other.hint === `did you mean "${path.at(-1)}"?` &&
        pathText(other.path.slice(0, -1)) === pathText(path.slice(0, -1)),
    );
  return { violations: all.filter((violation) => !isMisspelt(violation)) };
}

function issueMessage(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    // A finished issue no longer knows its schema, so the keys that it does take travel in the message.
    case "unrecognized_keys":
      return issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape).join(", ") : "";
    case "too_small":
      if (issue.origin !== "number") return issue.minimum === 1 ? "must not be empty" : undefined;
      return `must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
    case "too_big":
      return `must be at most ${issue.maximum}`;
    default:
      return undefined;
  }
}

function violationsOf(issue: Issue, base: Path): SchemaViolation[] {
  const path = [...base, ...issue.path.map((step) => (typeof step === "number" ? step : String(step)))];
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => ({
      path: [...path, key],
      kind: "unknown_key",
      message: `unknown key "${key}"${path.length > 0 ? ` in ${pathText(path)}` : ""}`,
      hint: didYouMean(key, issue.message.split(", ")) ?? `the keys here are ${issue.message}`,
      expected: [],
    }));
  }
  if (issue.code === "invalid_key") {
    const [words = "", hint] = (issue.issues[0] ?? issue).message.split("; ");
    return [{ path, kind: "bad_key", message: `"${path.at(-1)}" ${words}`, hint, expected: [] }];
  }
  if (issue.code === "invalid_union") {
    const meant = issue.errors.find((branch) => !branch.some(isWrongKind));
    if (meant) return meant.flatMap((inner) => violationsOf(inner, path));
  }
  return [valueViolation(issue, path)];
}

function isWrongKind(issue: Issue): boolean {
  if (issue.path.length > 0) return false;
  if (issue.code === "invalid_union") return issue.errors.every((branch) => branch.some(isWrongKind));
  return issue.code === "invalid_type" || issue.code === "invalid_value";
}

function alternatives(issue: Issue): Issue[] {
  return issue.code === "invalid_union" ? issue.errors.flat().filter(isWrongKind).flatMap(alternatives) : [issue];
}

function valueViolation(issue: Issue, path: Path): SchemaViolation {
  const expected = alternatives(issue).flatMap((each) => (each.code === "invalid_type" ? [each.expected] : []));
  const values = alternatives(issue).flatMap((each) => (each.code === "invalid_value" ? each.values.map(String) : []));
  const wanted = [...new Set([...values, ...expected.map((type) => TYPE_WORDS[type] ?? type)])];
  const choice = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(wanted);
  const subject = pathText(path) || "the top level";
  if (wanted.length === 0) {
    const [words, hint] = issue.message.split("; ");
    return { path, kind: "bad_value", message: `${subject} ${words}`, hint, expected };
  }
  if (issue.input === undefined && path.length > 0) {
    const message = `${pathText(path.slice(0, -1)) || "the top level"} needs "${path.at(-1)}"`;
    return { path, kind: "missing", message, hint: `add it: ${choice}`, expected };
  }
  const nearest = typeof issue.input === "string" ? didYouMean(issue.input, values) : undefined;
  const hint = issue.input === null ? "give it a value, or leave the key out" : nearest;
  return { path, kind: "bad_value", message: `${subject} must be ${choice}`, hint, expected };
}
