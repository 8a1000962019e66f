import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { junitXml } from "../author/junit.js";
import { runTests } from "../author/run-tests.js";
import { testSuites, testText } from "../author/test-report.js";
import { paintFor } from "../base/paint.js";
import { messageOf, UserError } from "../base/problem.js";
import { loadParser } from "../sql/parser.js";
import { configOption, jsonOption, report } from "./options.js";

type Options = { config: string; json?: boolean; verbose?: boolean; minCoverage?: number; junit?: string };

export function define(command: Command): void {
  command
    .argument("[paths...]", "test files or folders (default: the tests beside the policies and adapters)")
    .addOption(configOption())
    .addOption(jsonOption())
    .option("-v, --verbose", "list every case and every rule")
    .option("--min-coverage <percent>", "exit 1 if rule coverage is below this percentage", percent)
    .option("--junit <file>", "also write a JUnit report")
    .action(async (paths: string[], { config, json, verbose = false, minCoverage = 0, junit }: Options) => {
      await loadParser();
      const results = runTests(paths, config);
      report(results, json, (value) => testText(value, { paint: paintFor(process.stdout), verbose, minCoverage }));
      if (junit !== undefined) save(junit, junitXml(testSuites(results, minCoverage)));
      if (results.failed > 0 || results.coverage.percent < minCoverage) process.exitCode = 1;
    });
}

function percent(text: string): number {
  const value = /^\d+(\.\d+)?%?$/.test(text) ? parseFloat(text) : NaN;
  if (!(value <= 100)) throw new InvalidArgumentError("Give a number from 0 to 100.");
  return value;
}

function save(file: string, text: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  } catch (error) {
    throw new UserError(`Cannot write ${file}: ${messageOf(error)}.`);
  }
}
