import { escapeMarkup } from "../base/markup.js";
import { visibleLines } from "../base/visible.js";

export interface JunitCase {
  name: string;
  /** Why it failed; none if it passed. */
  failure?: string | undefined;
  tookMs?: number | undefined;
}

export interface JunitSuite {
  name: string;
  cases: readonly JunitCase[];
}

/** The report that CI systems read. */
export function junitXml(suites: readonly JunitSuite[]): string {
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${counts(suites.flatMap((suite) => suite.cases))}>`,
    ...suites.flatMap((suite) => [
      `  <testsuite name="${escape(suite.name)}" ${counts(suite.cases)}>`,
      ...suite.cases.map((each) => `    ${caseXml(each, suite.name)}`),
      "  </testsuite>",
    ]),
    "</testsuites>\n",
  ].join("\n");
}

function counts(cases: readonly JunitCase[]): string {
  return `tests="${cases.length}" failures="${cases.filter(({ failure }) => failure !== undefined).length}"`;
}

function caseXml({ name, failure, tookMs }: JunitCase, suite: string): string {
  const time = tookMs === undefined ? "" : ` time="${(tookMs / 1000).toFixed(3)}"`;
  const opening = `<testcase name="${escape(name)}" classname="${escape(suite)}"${time}`;
  if (failure === undefined) return `${opening}/>`;
  const [headline = ""] = failure.split("\n");
  return `${opening}><failure message="${escape(headline)}">${escape(failure)}</failure></testcase>`;
}

/** XML cannot hold most control characters at all, not even as references. */
function escape(text: string): string {
  return escapeMarkup(visibleLines(text).replace(/[\ufffe\uffff]/g, "\ufffd"));
}
