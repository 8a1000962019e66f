// Runs the simulator over many seeds, or tells the story of one. Exits 1 on any violation.
//   npx tsx scripts/simulate.ts [--calls 100000] [--from 1] [--first]
//   npx tsx scripts/simulate.ts --calls 50000 --from 1000001    a share for a second core
//   npx tsx scripts/simulate.ts --twist reloads                 only the seeds that have it
//   npx tsx scripts/simulate.ts --seed 17
import { parseArgs } from "node:util";
import { Dice } from "../test/simulator/dice.js";
import { drawPlan, TWISTS } from "../test/simulator/plan.js";
import { type Report, Simulator } from "../test/simulator/simulator.js";
import { runSeeds, SEED_OPTIONS } from "./run-seeds.js";

const { values } = parseArgs({ options: { ...SEED_OPTIONS, twist: { type: "string" } } });

function story({ history: { bank, diary, books, wire } }: Report): string[] {
  const events = [
    ...bank.writes.map(
      (write) => [write.at, `bank got ${write.tool} ${JSON.stringify(write.args)}: ${write.fault}`] as const,
    ),
    ...bank.writes.flatMap(({ landedAt, tool, args }) =>
      landedAt ? [[landedAt, `bank applied ${tool} "${args.note}"`] as const] : [],
    ),
    ...books.calls.map(
      ({ createdAt, id, tool, args, outcome, rules, why = rules.map((rule) => rule.id).join(" ") }) =>
        [createdAt, `${id} began: ${tool} ${JSON.stringify(args)}, in the end ${outcome} ${why}`] as const,
    ),
    ...diary.answers.map(
      ({ at, tool, args, receipt }) =>
        [
          at,
          `agent heard ${receipt.outcome} of ${tool} "${args.note}" (${receipt.repeat_of ? `repeat of ${receipt.repeat_of}` : receipt.id})`,
        ] as const,
    ),
    ...wire.flatMap(({ hungUpAt, tool, args }) =>
      hungUpAt ? [[hungUpAt, `agent hung up on ${tool} "${args.note}"`] as const] : [],
    ),
    ...books.runs.flatMap(({ finishedAt, id, verdict }) =>
      finishedAt ? [[finishedAt, `${id} ${verdict?.passed ? "passed" : "failed"}`] as const] : [],
    ),
    ...diary.votes.map(
      ({ at, by, decision, hold }) => [at, `${by.id} voted to ${decision} ${JSON.stringify(hold.args.note)}`] as const,
    ),
    ...diary.resolutions.map(({ at, call }) => [at, `a person resolved ${call}`] as const),
  ];
  return events.sort(([a], [b]) => a - b).map(([at, what]) => `${new Date(at).toISOString().slice(8, 23)} ${what}`);
}

const twist = TWISTS.find((each) => each === values.twist);
if (values.twist && !twist) throw new Error(`--twist takes one of: ${TWISTS.join(", ")}.`);
let next = Number(values.seed ?? values.from);

const simulator = new Simulator();
try {
  await runSeeds(values, async () => {
    if (twist) while (!drawPlan(new Dice(next)).twists.has(twist)) next++;
    const report = await simulator.run(next++);
    if (values.seed) console.log([`twists: ${[...report.plan.twists].join(", ")}`, ...story(report)].join("\n"));
    return report;
  });
} finally {
  simulator.close();
}
