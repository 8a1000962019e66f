// Runs the simulator's story of undo and defer over many seeds, or tells that of one. Exits 1 on any violation.
//   npx tsx scripts/simulate-tasks.ts [--calls 100000] [--from 1] [--first]
//   npx tsx scripts/simulate-tasks.ts --seed 17
import { parseArgs } from "node:util";
import { type TaskReport, TaskSimulator } from "../test/simulator/tasks/simulator.js";

const { values } = parseArgs({
  options: {
    calls: { type: "string", default: "100000" },
    from: { type: "string", default: "1" },
    first: { type: "boolean", default: false },
    seed: { type: "string" },
  },
});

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
const counts: Record<string, number> = {};
const excused: Record<string, number> = {};
let [seeds, calls, violations] = [0, 0, 0];
try {
  do {
    const report = await simulator.run(Number(values.seed ?? values.from) + seeds++);
    calls += report.calls;
    if (values.seed) console.log(story(report).join("\n"));
    for (const [what, count] of Object.entries(report.counts)) counts[what] = (counts[what] ?? 0) + count;
    for (const { promise, what, assuming } of report.breaches) {
      const kind = `${promise}, assuming that ${assuming}`;
      if (assuming) excused[kind] = (excused[kind] ?? 0) + 1;
      else violations++;
      if (!assuming || values.seed) console.log(`seed ${report.seed}: ${assuming ? kind : promise}: ${what}`);
    }
  } while (!values.seed && calls < Number(values.calls) && !(values.first && violations > 0));
} finally {
  simulator.close();
}
console.log(JSON.stringify({ seeds, calls, violations, outsideAssumptions: excused, counts }, null, 2));
process.exitCode = violations > 0 ? 1 : 0;
