// Verified writes with the store at a distance: round trips, the steady rate, a burst, and three replicas over one.
//   npx tsx bench/postgres.ts [--seconds 6]
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { startCluster } from "../scripts/kill-test/cluster.js";
import { linkTo } from "../test/support/link.js";
import { type Contender, startReadback, stop } from "./contenders.js";
import { type Call, load } from "./load.js";
import { judge } from "./targets.js";

const AGENTS = 48;
const UPSTREAM_MS = 100;
const STORE_MS = 5;
const BURST = 1000;
/** Far enough that a replica's connections are what holds it back, and not the CPU that all three share. */
const FAR_STORE_MS = 50;

const { values } = parseArgs({ options: { seconds: { type: "string", default: "6" } } });
const forMs = Number(values.seconds) * 1000;

let count = 0;
const writeTo =
  (id: () => string): Call =>
  (session) =>
    session.call("set_note", { id: id(), text: `text ${++count}` }, '"outcome":"verified"');
const write = writeTo(() => `note-${count}`);

const cluster = await startCluster();
try {
  const link = await linkTo(cluster.url);
  const start = (): Promise<Contender> =>
    startReadback({ store: link.url, deadline: "6s", budget: true, upstream: { delayMs: UPSTREAM_MS } });
  const first = await start();
  const rateOf = async (replicas: Contender[]): Promise<number> => {
    const rates = await Promise.all(
      replicas.map(({ session }) => load(session, write, { connections: AGENTS, forMs })),
    );
    return rates.reduce((sum, { perSecond }) => sum + perSecond, 0);
  };

  // The costliest ordinary write: it spends from a budget, supersedes an earlier write, and is chained alone.
  const alone = async (): Promise<number> => {
    const before = link.roundTrips;
    await writeTo(() => "alone")(first.session);
    await sleep(1100);
    return link.roundTrips - before;
  };
  await alone();
  const roundTrips = [await alone(), await alone(), await alone()];
  judge(`round trips of a write on its own (${roundTrips.join(", ")})`, Math.min(...roundTrips), { under: 9 });

  await load(first.session, write, { connections: AGENTS, forMs: 2000 });
  link.delayMs = STORE_MS;
  const steady = await rateOf([first]);
  const limit = (AGENTS * 1000) / (3 * UPSTREAM_MS);
  judge(`${steady.toFixed(0)} writes a second, over the upstream's ${limit}`, steady / limit, { atLeast: 0.65 });

  const startMs = performance.now();
  const burst = await Promise.allSettled(Array.from({ length: BURST }, () => write(first.session)));
  const verified = burst.filter(({ status }) => status === "fulfilled").length;
  const burstRate = (verified * 1000) / (performance.now() - startMs);
  judge(`${verified} verified in a burst of ${BURST}: their rate over the steady one`, burstRate / steady, {
    atLeast: 0.7,
  });

  const replicas = [first, await start(), await start()];
  await Promise.all(replicas.map(({ session }) => load(session, write, { connections: AGENTS, calls: 2 * AGENTS })));
  link.delayMs = FAR_STORE_MS;
  const [one, three] = [await rateOf([first]), await rateOf(replicas)];
  judge(`three replicas (${three.toFixed(0)} a second) over one (${one.toFixed(0)})`, three / one, { atLeast: 2.2 });
  await Promise.all(replicas.map(stop));
} finally {
  await cluster.stop();
}
