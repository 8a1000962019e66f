// Runs the simulator's story of undo and defer over many seeds, or tells that of one. Exits 1 on any violation.
//   npx tsx scripts/simulate-tasks.ts [--calls 100000] [--from 1] [--first]
//   npx tsx scripts/simulate-tasks.ts --seed 17
import { parseArgs } from "node:util";
import { type TaskReport, TaskSimulator } from "../test/simulator/tasks/simulator.js";
import { runSeeds, SEED_OPTIONS } from "./run-seeds.js";

const { values } = parseArgs({ options: SEED_OPTIONS });

function story({ ledger: { bank, books } }: TaskReport): string[] {
  const records = new Set(
    bank.writes.flatMap(({ args }) => [bank.record(args.account, "profile"), bank.record(args.account, "credit")]),
  );
  const events: [number, string][] = [
    ...bank.writes.map((write): [number, string] => [
      write.at,
      `bank got ${write.tool} ${JSON.stringify(write.args)}: ${write.fault}`,
    ]),
    ...[...records].flatMap(({ versions }, index) =>
      versions
        .slice(1)
        .map(({ at, value, by }): [number, string] => [
          at,
          `record ${index} is ${JSON.stringify(value)}, by ${typeof by === "object" ? by.args.note : (by ?? "a revert")}`,
        ]),
    ),
    ...books.calls.map(({ createdAt, id, run, args, outcome, why = "" }): [number, string] => [
      createdAt,
      `${id} of ${run} began: ${JSON.stringify(args.note)}, in the end ${outcome} ${why}`,
    ]),
    ...books.runs.map(({ finishedAt = 0, id, verdict }): [number, string] => [
      finishedAt,
      `${id} ${verdict?.passed ? "passed" : "failed"}`,
    ]),
  ];
  return events.sort(([a], [b]) => a - b).map(([at, what]) => `${new Date(at).toISOString().slice(14, 23)} ${what}`);
}

const simulator = new TaskSimulator();
let next = Number(values.seed ?? values.from);
try {
  await runSeeds(values, async () => {
    const report = await simulator.run(next++);
    if (values.seed) console.log(story(report).join("\n"));
    return report;
  });
} finally {
  simulator.close();
}
