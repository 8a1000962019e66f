import { readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Problem, ProblemsError, UserError } from "../base/problem.js";
import { collectProblems } from "../config/compiler.js";
import { dataFilesIn, statOf, TEST_FILE } from "../config/paths.js";
import { shownPath } from "../config/source.js";
import { coverageOf, type CoverageReport, type Sighting } from "./coverage.js";
import { unmetExpectations } from "./expectations.js";
import { observe } from "./observe.js";
import { type Project, readProject } from "./project.js";
import { loadSuite } from "./test-file.js";

export interface CaseResult {
  name: string;
  line: number;
  /** Empty if it passed. */
  failures: string[];
}

export interface TestReport {
  passed: number;
  failed: number;
  files: { file: string; cases: CaseResult[] }[];
  coverage: CoverageReport;
}

/** `paths` are test files or folders; with none, the tests beside the files that `config` names. Throws UserError. */
export function runTests(paths: readonly string[], config: string): TestReport {
  let project: Project | undefined;
  const configured = (): Project => (project ??= readProject(config));
  const found = paths.length > 0 ? paths.flatMap(testsAt) : testsOf(configured(), config);
  const testFiles = [...new Set(found.map((file) => resolve(file)))];
  if (testFiles.length === 0) {
    throw new UserError(
      `There is no *.test.yaml ${paths.length > 0 ? `in ${paths.join(", ")}` : "beside the policies or adapters"}.`,
    );
  }

  const problems: Problem[] = [];
  const suites = testFiles.flatMap((file) => collectProblems({ problems }, () => loadSuite(file, configured)) ?? []);
  // A broken policy is reported once for each file that tests it.
  if (problems.length > 0)
    throw new ProblemsError([...new Map(problems.map((each) => [JSON.stringify(each), each])).values()]);

  const sightings: Sighting[] = [];
  const files = suites.map(({ file, evaluator, cases }) => ({
    file,
    cases: cases.map((testCase) => {
      const observed = observe(evaluator, testCase);
      const failures = unmetExpectations(testCase.expected, observed);
      if (failures.length === 0) sightings.push(...(observed.sightings ?? []));
      return { name: testCase.name, line: testCase.at.line, failures };
    }),
  }));
  const results = files.flatMap(({ cases }) => cases);
  const failed = results.filter(({ failures }) => failures.length > 0).length;
  const policies = suites.flatMap(({ evaluator }) => evaluator.rulebook.policies);
  return { passed: results.length - failed, failed, files, coverage: coverageOf(policies, sightings) };
}

function testsAt(path: string): string[] {
  const found = statOf(path);
  if (!found) throw new UserError(`There is no file or folder ${shownPath(path)}.`);
  if (found.isDirectory()) return dataFilesIn(path).filter((file) => TEST_FILE.test(file));
  const beside = testsBeside(path);
  return beside.length > 0 ? beside : [path];
}

function testsBeside(file: string): string[] {
  return ["yaml", "yml", "json"]
    .map((type) => `${file.replace(/\.\w+$/, "")}.test.${type}`)
    .filter((each) => statOf(each));
}

function testsOf({ policyPaths, adapters }: Project, config: string): string[] {
  const home = dirname(config);
  const named = [...policyPaths, ...Object.values(adapters).filter((path) => path !== undefined)];
  return [
    ...named.flatMap((path) => (statOf(path)?.isDirectory() ? testsAt(path) : testsBeside(path))),
    ...readdirSync(home)
      .filter((name) => TEST_FILE.test(name))
      .map((name) => join(home, name)),
  ];
}
