// Whether a call costs more in a run of 5,000 than in one of 50, under rules that do not read `history`.
import { ReadbackClient } from "../src/client/index.js";
import { startReadback, stop } from "./contenders.js";
import { KEYS } from "./files.js";
import { type Call, interleaved, load, type Measure, medianOf, read, write } from "./load.js";
import { Session } from "./session.js";
import { judge } from "./targets.js";

const ROUNDS = 3;
const CALLS = 5000;

const proxy = await startReadback();
const orchestrator = new ReadbackClient({ url: `http://127.0.0.1:${proxy.port}`, key: KEYS.workflow });
let count = 0;
const mixed: Call = (session) => (++count % 2 === 0 ? write : read)(session);

/** The same number of calls either way, half of them writes. Opening and finishing are not timed. */
async function inRunsOf(calls: number): Promise<Measure> {
  const measures: Measure[] = [];
  while (measures.length < CALLS / calls) {
    const run = await orchestrator.openRun({ agent: "bot" });
    const session = await Session.open(proxy.port, run.token);
    measures.push(await load(session, mixed, { calls }));
    session.close();
    if (!(await orchestrator.finishRun(run.id)).passed) throw new Error("a run did not pass");
  }
  const seconds = measures.reduce((sum, { perSecond }) => sum + calls / perSecond, 0);
  return { ...medianOf(measures), perSecond: CALLS / seconds };
}

const { short, long } = await interleaved(ROUNDS, { short: () => inRunsOf(50), long: () => inRunsOf(CALLS) });
await stop(proxy);
console.log(
  `ms a call: ${(1000 / short.perSecond).toFixed(2)} in runs of 50, ${(1000 / long.perSecond).toFixed(2)} in a run of 5,000`,
);
judge("a call in the long run, over one in the short", short.perSecond / long.perSecond, { under: 1.2 });
