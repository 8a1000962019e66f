import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, parse } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { systemClock } from "../base/clock.js";
import { paintFor } from "../base/paint.js";
import { messageOf, UserError } from "../base/problem.js";
import { shownPath } from "../config/source.js";
import { Journal } from "../trial/journal.js";
import { reportJunit } from "../trial/junit.js";
import { reportPage } from "../trial/page.js";
import { ProgressBar } from "../trial/progress.js";
import { buildReport, percent } from "../trial/report.js";
import type { Arm, AttemptResult } from "../trial/results.js";
import { runTrial } from "../trial/run.js";
import { reportTable } from "../trial/table.js";
import { loadTrial, type Trial } from "../trial/trial-file.js";
import { abortOnSignal } from "./interrupt.js";
import { countUpTo, jsonOption, report } from "./options.js";

interface Options {
  config?: string;
  baseline?: boolean;
  attempts?: number;
  minPassAll?: number;
  out?: string;
  html?: string;
  junit?: string;
  fresh?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument("[file]", "the trial", "trial.yaml")
    .option("-c, --config <file>", "the configuration file (default: the one that the trial names)")
    .option("--baseline", "also run every attempt with the guard off")
    .option("--attempts <n>", "for each task (default: as the trial says)", countUpTo(99_999))
    .option("--min-pass-all <fraction>", "exit 1 if a smaller share of tasks passed every time", fraction)
    .option("--out <folder>", "for the reports and an unfinished trial (default: <file>.results beside the file)")
    .option("--html <file>", "where the page goes (default: report.html in that folder)")
    .option("--junit <file>", "where the JUnit report goes (default: junit.xml in that folder)")
    .option("--fresh", "discard an unfinished trial instead of resuming it")
    .addOption(jsonOption())
    .action(trialCommand);
}

async function trialCommand(file: string, options: Options): Promise<void> {
  const trial = loadTrial(file, options);
  const out = options.out ?? join(trial.folder, `${parse(file).name}.results`);
  const { html = join(out, "report.html"), junit = join(out, "junit.xml") } = options;
  for (const folder of [out, dirname(html), dirname(junit)]) makeFolder(folder);

  const journal = new Journal(join(out, "unfinished.jsonl"), trial.fingerprint, options.fresh === true);
  const attempts = await runAll(trial, options.baseline ? ["guarded", "baseline"] : ["guarded"], journal);
  if (!attempts) return;

  const result = buildReport({ trial: trial.name, note: trial.note ?? null, faults: trial.faults ?? null }, attempts);
  writeFileSync(join(out, "report.json"), JSON.stringify(result, null, 2));
  writeFileSync(html, reportPage(result));
  writeFileSync(junit, reportJunit(result));
  journal.remove();
  report(
    result,
    options.json,
    () => `${reportTable(result, paintFor(process.stdout))}\nEvery attempt and its calls: ${shownPath(html)}`,
  );

  if (result.pass_all < (options.minPassAll ?? 0)) {
    tell(
      `${percent(result.pass_all)} of tasks passed every time, which is below --min-pass-all ${options.minPassAll}.`,
    );
    process.exitCode = 1;
  }
}

/** Undefined if it was interrupted. */
async function runAll(trial: Trial, arms: Arm[], journal: Journal): Promise<AttemptResult[] | undefined> {
  const signal = abortOnSignal();
  const bar = new ProgressBar(process.stderr);
  const kept = (): string => `Finished attempts kept: ${journal.results.length}. Run the same command to resume.`;
  if (journal.results.length > 0) tell(`Resuming. Attempts already finished: ${journal.results.length}.`);
  try {
    return await runTrial(arms, journal, { trial, clock: systemClock, signal }, (now) => bar.show(now)).finally(() =>
      bar.clear(),
    );
  } catch (error) {
    if (signal.aborted) {
      tell(`Interrupted. ${kept()}`);
      return undefined;
    }
    throw error instanceof UserError && journal.results.length > 0
      ? new UserError(`${error.message}\n${kept()}`)
      : error;
  }
}

function tell(text: string): void {
  process.stderr.write(`${text}\n`);
}

function makeFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
  } catch (error) {
    throw new UserError(`Cannot create the folder ${folder} for the results: ${messageOf(error)}`);
  }
}

function fraction(text: string): number {
  const value = text.trim() === "" ? NaN : Number(text);
  if (!(value >= 0 && value <= 1)) throw new InvalidArgumentError("It must be from 0 to 1, such as 0.9.");
  return value;
}
