// Replays the recordings in ../shared through the built proxy, and exits 1 if a suite falls short of its targets.
//   npx tsx scripts/score.ts [suite...]
import { spawnSync } from "node:child_process";
import { ROOT } from "./local.js";

/** The least share of each count, and the count that must be 0. */
type Suite = { command: string[]; least: Record<string, number>; none: string };

const runs = (suite: string, caught: number, more = {}): [string, Suite] => [
  suite,
  {
    command: ["../shared/tools/score-runs.mjs", `../shared/runs/${suite}`],
    least: { "wrong runs caught": caught, "dropped writes seen": 1, ...more },
    none: "false alarms",
  },
];

const SUITES = new Map<string, Suite>([
  runs("tau-airline", 0.5, { "really lost, seen:": 1 }),
  runs("thinkingbox-retail", 0.93),
  runs("thinkingbox-auto-insurance", 0.93),
  [
    "errors",
    {
      command: ["../shared/tools/score-errors.mjs", "../shared/errors/replies.jsonl"],
      least: { "exact class": 0.88, "right action": 0.97 },
      none: "successes called failures",
    },
  ],
]);

/** NaN if the scorer did not print the count, which meets no target. */
function share(report: string, label: string): number {
  const [, hits, total = 1] = new RegExp(`${label} (\\d+)(?:/(\\d+))?`).exec(report) ?? [];
  return Number(hits) / Number(total);
}

function shortfalls(name: string): string[] {
  const suite = SUITES.get(name);
  if (!suite) return [`there is no such suite; choose from ${[...SUITES.keys()].join(", ")}`];
  const { status, stdout } = spawnSync(process.execPath, suite.command, {
    cwd: ROOT,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  process.stdout.write(stdout);
  if (status !== 0) return ["the scorer did not finish; it needs ../shared and a build"];
  return [
    ...Object.entries(suite.least)
      .filter(([label, least]) => !(share(stdout, label) >= least))
      .map(([label, least]) => `${label} under ${least * 100}%`),
    ...(share(stdout, suite.none) === 0 ? [] : [`${suite.none} above 0`]),
  ];
}

const chosen = process.argv.slice(2);
for (const suite of chosen.length > 0 ? chosen : SUITES.keys()) {
  for (const shortfall of shortfalls(suite)) {
    console.error(`${suite}: ${shortfall}`);
    process.exitCode = 1;
  }
}
