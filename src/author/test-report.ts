import type { Paint } from "../base/paint.js";
import { visible } from "../base/visible.js";
import type { RuleCoverage } from "./coverage.js";
import type { JunitSuite } from "./junit.js";
import type { CaseResult, TestReport } from "./run-tests.js";

export interface TextOptions {
  paint: Paint;
  /** Lists the cases that passed and the rules that are covered too. */
  verbose: boolean;
  minCoverage: number;
}

export function testText({ passed, failed, files, coverage }: TestReport, options: TextOptions): string {
  const { paint, verbose, minCoverage } = options;
  const caseLines = (file: string, { name, line, failures }: CaseResult): string[] => {
    if (failures.length === 0) return verbose ? [`  ${paint("green", "ok")}    ${visible(name)}`] : [];
    const head = `  ${paint("red", "FAIL")}  ${visible(name)}  ${paint("dim", `${file}:${line}`)}`;
    return [head, ...failures.map((failure) => `        ${visible(failure)}`)];
  };
  const suites = files.flatMap(({ file, cases }) => [
    `${paint("bold", file)}  ${cases.filter(({ failures }) => failures.length === 0).length} of ${cases.length} passed`,
    ...cases.flatMap((each) => caseLines(file, each)),
  ]);

  const covered = coverage.rules.filter((rule) => rule.covered).length;
  const short = coverage.percent < minCoverage ? paint("red", `, below the ${minCoverage}% asked for`) : "";
  const rules = [
    `Coverage: ${covered} of ${coverage.rules.length} rules (${coverage.percent}%)${short}`,
    ...coverage.rules
      .filter((rule) => verbose || !rule.covered)
      .map((rule) => `  ${rule.file}:${rule.line}  ${rule.id}  ${paint(rule.covered ? "dim" : "yellow", seen(rule))}`),
  ];
  const total = paint(failed > 0 ? "red" : "green", `${passed} passed, ${failed} failed`);
  return [...suites, "", ...(coverage.rules.length > 0 ? rules : []), total].join("\n");
}

function seen({ fired, quiet, covered }: RuleCoverage): string {
  if (covered) return `fired in ${fired}, not in ${quiet}`;
  if (fired > 0) return "fires in every case that reaches it";
  return quiet > 0 ? "never fires" : "is never reached";
}

export function testSuites({ files, coverage }: TestReport, minCoverage: number): JunitSuite[] {
  const suites = files.map(({ file, cases }) => ({
    name: file,
    cases: cases.map(({ name, failures }) => ({ name, failure: failures.join("\n") || undefined })),
  }));
  if (minCoverage === 0) return suites;
  const gaps = coverage.rules.filter(({ covered }) => !covered).map((rule) => `${rule.id} ${seen(rule)}`);
  const failure = coverage.percent < minCoverage ? [`${coverage.percent}% is covered`, ...gaps].join("\n") : undefined;
  return [...suites, { name: "coverage", cases: [{ name: `at least ${minCoverage}% of the rules`, failure }] }];
}
