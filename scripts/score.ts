// Replays the recorded runs in ../shared through the built proxy, and exits 1 if a suite falls short of its targets.
//   npx tsx scripts/score.ts [suite...]
import { spawnSync } from "node:child_process";
import { ROOT } from "./local.js";

/** The least share of each count. A suite must also raise no false alarm. */
const TARGETS: Record<string, Record<string, number>> = {
  "tau-airline": { "wrong runs caught": 0.36, "dropped writes seen": 1, "really lost, seen:": 1 },
  "thinkingbox-retail": { "wrong runs caught": 0.93, "dropped writes seen": 1 },
  "thinkingbox-auto-insurance": { "wrong runs caught": 0.93, "dropped writes seen": 1 },
};

/** NaN if the scorer did not print the count, which meets no target. */
function share(report: string, label: string): number {
  const [, hits, total] = new RegExp(`${label} (\\d+)/(\\d+)`).exec(report) ?? [];
  return Number(hits) / Number(total);
}

function shortfalls(suite: string): string[] {
  const targets = TARGETS[suite];
  if (!targets) return [`there is no such suite; choose from ${Object.keys(TARGETS).join(", ")}`];
  const { status, stdout } = spawnSync(
    process.execPath,
    ["../shared/tools/score-runs.mjs", `../shared/runs/${suite}`],
    { cwd: ROOT, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] },
  );
  process.stdout.write(stdout);
  if (status !== 0) return ["the scorer did not finish; it needs ../shared and a build"];
  return [
    ...Object.entries(targets)
      .filter(([label, least]) => !(share(stdout, label) >= least))
      .map(([label, least]) => `${label} under ${least * 100}%`),
    ...(share(stdout, "false alarms") === 0 ? [] : ["a correct run raised a false alarm"]),
  ];
}

const chosen = process.argv.slice(2);
for (const suite of chosen.length > 0 ? chosen : Object.keys(TARGETS)) {
  for (const shortfall of shortfalls(suite)) {
    console.error(`${suite}: ${shortfall}`);
    process.exitCode = 1;
  }
}
