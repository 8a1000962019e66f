import { didYouMean } from "../base/nearest.js";
import type { Position } from "../base/problem.js";
import { Document } from "../config/document.js";
import type { Path } from "../config/schema-issues.js";
import { readSource } from "../config/source.js";
import type { OfflineEvaluator } from "./evaluate-offline.js";
import type { Project } from "./project.js";
import { type Given, GivenReader } from "./test-given.js";
import { type CaseFile, EXPECTATIONS, type Expected, EXPECTED_KEYS, testFileSchema } from "./test-schema.js";
import { subjectOf } from "./test-subject.js";

export type Kind = keyof typeof EXPECTATIONS;

export interface TestCase {
  name: string;
  at: Position;
  kind: Kind;
  given: Given;
  expected: Expected;
}

export interface Suite {
  file: string;
  evaluator: OfflineEvaluator;
  cases: TestCase[];
}

/** An expectation that nothing looks at would pass whatever happened, so each kind refuses the others'. */
const CHECKED: Record<Kind, (keyof Expected)[]> = {
  verdict: ["expect", "rules", "errors", "message", "approvers", "quorum"],
  endState: ["expect", "rules", "errors", "message"],
  outcome: ["expect", "findings", "message"],
  undo: ["expect", "undo", "findings", "message"],
  effect: ["expect"],
  class: ["expect"],
};

/** Throws ProblemsError for a mistake in the test file, or in a file that it tests. */
export function loadSuite(path: string, configured: () => Project): Suite {
  const document = new Document(readSource(path));
  const file = document.finish(document.parse(testFileSchema));
  const subject = subjectOf(document, file, configured);
  const reader = new GivenReader(document, subject);
  const ids = subject.evaluator.rulebook.policies
    .flatMap(({ rules, limits, endState }) => [...rules, ...limits, ...endState].map(({ id }) => id))
    .concat("adapter.when");

  const casesOf = (at: Path, entry: CaseFile, outer: Given, prefix: string): TestCase[] => {
    const given = reader.read(at, entry, outer);
    const name = prefix + entry.name;
    const kind = kindOf(document, at, entry, given);
    checkIds(document, at, entry, ids);
    const { cases, expect } = entry;
    if (cases) return cases.flatMap((inner, index) => casesOf([...at, "cases", index], inner, given, `${name}: `));
    return kind && expect
      ? [{ name, at: document.at([...at, "name"]), kind, given, expected: { ...entry, expect } }]
      : [];
  };
  const shared = reader.read([], file, reader.defaults());
  const cases = file.cases.flatMap((entry, index) => casesOf(["cases", index], entry, shared, ""));
  return document.finish({ file: document.source.path, evaluator: subject.evaluator, cases });
}

function kindOf(document: Document, path: Path, entry: CaseFile, given: Given): Kind | undefined {
  const { cases, expect } = entry;
  const kinds = Object.keys(EXPECTATIONS) as Kind[];
  const kind = cases ? undefined : kinds.find((each) => EXPECTATIONS[each].some((word) => word === expect));
  const report = (key: string, message: string, hint: string): void =>
    document.report(path, message, hint, document.keyAt([...path, key]));
  if (!cases && !kind) {
    report("name", 'this case needs "expect"', "add it, or add `cases` to make this a group");
    return undefined;
  }
  for (const key of EXPECTED_KEYS.filter((each) => each in entry && !(kind && CHECKED[kind].includes(each)))) {
    if (kind) report(key, `"${key}" does not go with "expect: ${expect}"`, "remove it");
    else report(key, `a group has no "${key}"`, "move it into its cases");
  }
  if (kind && kind !== "undo" && entry.since)
    report("since", `"since" does not go with "expect: ${expect}"`, "expect undoable or not_undoable");
  if (kind && kind !== "outcome" && kind !== "undo" && entry.after) {
    report("after", `"after" does not go with "expect: ${expect}"`, "expect an outcome, such as verified or mismatch");
  }
  if (kind && kind !== "endState" && !given.call) report("name", 'this case needs "call"', "name a tool");
  if (kind === "class" && !given.reply) report("name", 'this case needs "reply"', "say what the upstream answers");
  return kind;
}

function checkIds(document: Document, path: Path, entry: CaseFile, ids: string[]): void {
  for (const key of ["rules", "errors"] as const) {
    for (const [index, id] of (entry[key] ?? []).entries()) {
      if (!ids.includes(id)) document.report([...path, key, index], `there is no rule "${id}"`, didYouMean(id, ids));
    }
  }
}
