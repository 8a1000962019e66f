// Kills the built proxy at random moments under write load, then holds the bank's ledger against the promises.
//   npx tsx scripts/kill-test.ts [--kills 200]              one process on SQLite
//   npx tsx scripts/kill-test.ts --postgres [--kills 60]    three replicas; PostgreSQL crashes at every fifth kill
import { spawnSync } from "node:child_process";
import { setMaxListeners } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { systemClock as clock } from "../src/base/clock.js";
import { loadSettings } from "../src/config/load.js";
import { openStore, type Store } from "../src/store/store.js";
import { Actors, WRITE_TOOLS } from "../test/simulator/actors.js";
import { Bank } from "../test/simulator/bank.js";
import { readBooks } from "../test/simulator/books.js";
import { check } from "../test/simulator/checker/check.js";
import { groups, History, landed } from "../test/simulator/checker/history.js";
import { Dice } from "../test/simulator/dice.js";
import { CALM } from "../test/simulator/faults.js";
import { writeTerms } from "../test/simulator/terms.js";
import { serveBank } from "./kill-test/bank-server.js";
import { startCluster } from "./kill-test/cluster.js";
import { proxyOver, Replica } from "./kill-test/replica.js";
import { PROGRAM, scratch } from "./local.js";

const { values } = parseArgs({ options: { kills: { type: "string" }, postgres: { type: "boolean" } } });
const kills = Number(values.kills ?? (values.postgres ? 60 : 200));
if (!Number.isInteger(kills) || kills < 1) throw new Error("--kills takes a whole number, 1 or more.");
const budget = { refunds: 80 * kills, charges: kills, shared: true };
const SETTLE_WITHIN_MS = 20_000;

const dice = new Dice(clock.now());
const bank = new Bank(clock, dice, 5000);
// None of these breaks an assumption, so no breach is excused.
const writeFaults = [
  "dropped",
  "reply_lost",
  "late",
  "partial",
  "error_before",
  "error_after",
  "rate_limited",
] as const;
bank.weather = { ...CALM, writeFaults, writeFaultRate: 0.05 };
const server = await serveBank(bank);
const cluster = values.postgres ? await startCluster() : undefined;
const signing = { key_file: "audit.pem", checkpoint_every: "1s" };
const dir = writeTerms(scratch(), budget, { url: server.url, store: cluster?.url, audit: signing });
const replicas = Array.from({ length: cluster ? 3 : 1 }, () => new Replica(dir));
const ending = new AbortController();
setMaxListeners(0, ending.signal);

async function until(done: () => boolean | Promise<boolean>, everyMs: number): Promise<void> {
  for (const end = clock.now() + 60_000; !(await done()) && clock.now() < end;) await sleep(everyMs);
}

/** Load is counted in writes, so that it is the same on a slow machine. */
function writes(count: number): Promise<void> {
  const enough = bank.writes.length + count;
  return until(() => bank.writes.length >= enough, 2);
}

let store: Store | undefined;
try {
  await Promise.all(replicas.map((replica) => replica.start()));
  const { db } = (store = await openStore(loadSettings(join(dir, "readback.yaml")).store, { clock }));
  const unanswered = async (): Promise<{ id: string; state: string }[]> =>
    db.selectFrom("calls").select(["id", "state"]).where("state", "!=", "answered").execute();
  // Half of the calls contend for ten records.
  const accounts = Array.from({ length: 1000 }, (_, index) => `account-${index % 2 === 0 ? index % 20 : index}`);
  const proxy = proxyOver(replicas, dice, ending.signal);
  const stage = { clock, dice, bank, proxy, accounts, frozen: () => false, thinkMs: 100, dawdleMs: 1000 };
  const actors = new Actors(stage, ending.signal);
  // An agent that waits for a person sends nothing, so half of them keep to what needs none.
  const unheld = ["add_credit", "open_ticket", "set_status"] as const;
  const cast = Array.from({ length: 32 }, (_, index) => actors.agent(index % 2 === 0 ? WRITE_TOOLS : unheld));
  cast.push(actors.approver(), actors.investigator());

  let restarts = 0;
  for (let kill = 1; kill < kills; kill++) {
    await writes(dice.between(1, 60));
    await sleep(dice.between(0, 50));
    const replica = dice.pick(replicas);
    await replica.kill();
    await replica.start();
    if (!cluster || kill % 5 !== 1) continue;
    await writes(dice.between(1, 20));
    await cluster.restart();
    restarts++;
  }

  // The last kill takes every replica while the bank is sitting on writes, and times the recovery.
  await writes(20);
  bank.weather = { ...CALM, writeFaults: ["late"], writeFaultRate: 1 };
  await writes(5);
  await Promise.all(replicas.map((replica) => replica.kill()));
  const killedAt = clock.now();
  const intents = new Set((await unanswered()).filter(({ state }) => state === "journaled").map(({ id }) => id));
  ending.abort();
  bank.weather = CALM;
  await Promise.all([...replicas.map((replica) => replica.start()), ...cast]);
  await until(async () => {
    await actors.clearHolds();
    return (await unanswered()).length === 0;
  }, 250);
  await Promise.all(replicas.map((replica) => replica.kill("SIGTERM")));

  const history = new History(bank, actors.diary, await readBooks(db), budget);
  const breaches = check(history);
  const audit = spawnSync(process.execPath, [PROGRAM, "audit", "verify"], { cwd: dir, encoding: "utf8" });
  const signedThrough = /(\d+)\. Signed through entry (\d+)\./.exec(audit.stdout);
  const allSigned = audit.status === 0 && signedThrough !== null && signedThrough[1] === signedThrough[2];
  const died = replicas.reduce((sum, replica) => sum + replica.died, 0);
  const { calls, approvals } = history.books;
  const outcomes = [...groups(calls, ({ outcome }) => outcome)].map(([outcome, some]) => [outcome, some.length]);
  const settledAt = calls.filter(({ id }) => intents.has(id)).map(({ answeredAt = Infinity }) => answeredAt);
  const recovery = { intents: intents.size, settledAfterMs: Math.max(...settledAt) - killedAt };
  const report = {
    kills,
    postgresRestarts: restarts,
    diedUnkilled: died,
    requests: actors.diary.calls,
    landedWrites: bank.writes.filter(landed).length,
    settledByAnotherProcess: calls.filter(({ delivery, attempts }) => delivery === "doubtful" && attempts.length === 0)
      .length,
    recovery,
    approved: approvals.filter(({ status }) => status === "approved").length,
    deniedByBudget: calls.filter(({ rules }) => rules.some(({ id }) => id === "refunds")).length,
    outcomes: Object.fromEntries(outcomes),
    audit: (audit.stdout + audit.stderr).trim(),
    breaches,
  };
  console.log(JSON.stringify(report, null, 2));
  const recovered = recovery.intents > 0 && recovery.settledAfterMs <= SETTLE_WITHIN_MS;
  process.exitCode = breaches.length === 0 && allSigned && died === 0 && recovered ? 0 : 1;
} finally {
  ending.abort();
  await Promise.all(replicas.map((replica) => replica.kill()));
  server.close();
  await store?.close();
  await cluster?.stop();
}
