import { copyFileSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { sleep, systemClock } from "../../src/base/clock.js";
import { sha256 } from "../../src/base/json.js";
import { loadRulebook, loadSettings } from "../../src/config/load.js";
import type { Rulebook } from "../../src/config/rulebook.js";
import type { Settings } from "../../src/config/settings.js";
import type { Guard } from "../../src/guard/guard.js";
import { type Receipt, RECEIPT_KEY } from "../../src/model/receipt.js";
import { listApprovals, listIncidents, getCall } from "../../src/store/queries.js";
import { openStore } from "../../src/store/store.js";
import { Actors, type Proxy, WRITE_TOOLS } from "./actors.js";
import { type Args, Bank, CALM, FATES, type Fault, type Weather } from "./bank.js";
import { readBooks } from "./books.js";
import { check } from "./checker/check.js";
import { type Breach, History } from "./checker/history.js";
import { falseAlarms } from "./checker/records.js";
import { FakeClock } from "./clock.js";
import { Dice } from "./dice.js";
import { type Hazards, Machine, SAFE, type Site } from "./machine.js";
import { AFTERMATH_MS, EXPIRE_MS, writeTerms } from "./terms.js";

const BUDGET = { refunds: 400, charges: 3 };

export interface Report {
  seed: number;
  calls: number;
  breaches: Breach[];
  /** How often each outcome, fault and mishap came about. */
  counts: Record<string, number>;
  /** A digest of all that happened. */
  digest: string;
  history: History;
}

/** Runs the real guard and store against the bank, on a clock and faults that a seed decides. */
export class Simulator {
  // Syncing a file in memory costs nothing, and a simulated crash never loses what was committed.
  private readonly dir = mkdtempSync(join(existsSync("/dev/shm") ? "/dev/shm" : tmpdir(), "readback-"));
  private readonly settings: Settings;
  private readonly rulebook: Rulebook;
  private readonly blank: Promise<string>;

  constructor() {
    this.settings = loadSettings(
      join(writeTerms(this.dir, BUDGET, { url: "http://127.0.0.1/never-dialled" }), "readback.yaml"),
      {},
    );
    this.rulebook = loadRulebook(this.settings);
    const path = join(this.dir, "blank.db");
    this.blank = openStore({ kind: "sqlite", path }, { clock: systemClock }).then(async (store) => {
      await store.close();
      return path;
    });
  }

  async run(seed: number, stormMs = 45_000): Promise<Report> {
    const dir = mkdtempSync(join(this.dir, "seed-"));
    const path = join(dir, "readback.db");
    copyFileSync(await this.blank, path);
    const witness = new Database(path);
    try {
      return await play(seed, stormMs, { ...this.settings, store: { kind: "sqlite", path } }, this.rulebook, witness);
    } finally {
      witness.close();
      rmSync(dir, { recursive: true });
    }
  }

  close(): void {
    rmSync(this.dir, { recursive: true });
  }
}

async function play(
  seed: number,
  stormMs: number,
  settings: Settings,
  rulebook: Rulebook,
  witness: Database.Database,
): Promise<Report> {
  const [clock, dice] = [new FakeClock(), new Dice(seed)];
  const bank = new Bank(clock, dice, 15_000);
  const calm = dice.chance(0.1);
  const breaches: Breach[] = [];
  // An earlier call with the same wording has an intent too, but its attempts are stored by now.
  const intents = witness.prepare(
    "select 1 from calls where doc ->> '$.args.note' = ? and doc ->> 'sentAt' is not null and doc ->> 'attempts' = '[]'",
  );
  const site: Site = {
    clock,
    dice,
    bank,
    // Finishing an idle run withdraws its holds and reads its writes again, beside all else that goes on.
    settings: !calm && dice.chance(0.3) ? { ...settings, runs: { ...settings.runs, idleMs: 3000 } } : settings,
    rulebook,
    hazards: calm ? SAFE : drawHazards(dice),
    mishaps: { ...SAFE },
    onWrite({ note }) {
      if (!intents.get(note))
        breaches.push({ promise: "P4", what: `${JSON.stringify(note)} left before its intent was committed` });
    },
  };
  bank.weather = calm ? CALM : drawWeather(dice);

  let over = false;
  const machines: Machine[] = [];
  const boot = (slot: number): Promise<void> => {
    machines[slot] = new Machine(site, () => clock.after(dice.between(50, 3000), () => void (over || boot(slot))));
    return machines[slot].boot();
  };
  const slots = dice.between(1, 2);
  for (let slot = 0; slot < slots; slot++) clock.after(slot, () => void boot(slot));

  const accounts = ["a", "b", "c"].slice(0, dice.between(1, 3));
  const frozen = (): boolean => machines.some((machine) => machine.frozen);
  const ending = new AbortController();
  const stage = {
    clock,
    dice,
    bank,
    proxy: proxyOver(machines, dice),
    accounts,
    frozen,
    thinkMs: dice.pick([2000, 6000, 12_000]),
    dawdleMs: 1.5 * EXPIRE_MS,
  };
  const actors = new Actors(stage, ending.signal);
  const story = async (): Promise<void> => {
    await sleep(clock, 100);
    const tools = dice.some(WRITE_TOOLS);
    const cast = Array.from({ length: dice.between(2, 4) }, () => actors.agent(tools));
    cast.push(actors.approver(), actors.investigator());
    if (!calm && dice.chance(0.4)) cast.push(actors.outsider(dice.pick([200, 3000])));
    await sleep(clock, stormMs);
    ending.abort();
    [bank.weather, site.hazards] = [CALM, SAFE];
    await Promise.all(cast);
    await sleep(clock, AFTERMATH_MS);
  };
  try {
    await clock.runUntil(story(), stormMs + 10 * AFTERMATH_MS);
  } finally {
    over = true;
    for (const machine of machines) machine.kill();
  }

  const store = await openStore(settings.store, { clock: systemClock });
  const history = new History(bank, actors.diary, await readBooks(store.db), BUDGET);
  await store.close();
  breaches.push(...check(history), ...(calm ? falseAlarms(history) : []));
  const counts: Record<string, number> = { ...site.mishaps };
  const events = [
    ...actors.diary.answers.map(({ receipt }) => (receipt.repeat_of ? "repeat" : receipt.outcome)),
    ...bank.writes.map(({ fault }) => `bank: ${fault}`),
  ];
  for (const event of events) counts[event] = (counts[event] ?? 0) + 1;
  const digest = sha256(JSON.stringify([bank.writes, actors.diary, history.books]));
  return { seed, calls: actors.diary.calls, breaches, counts, digest, history };
}

function drawWeather(dice: Dice): Weather {
  return {
    writeFaults: dice.some(Object.keys(FATES) as Fault[]),
    writeFaultRate: dice.pick([0.1, 0.3, 0.6]),
    readFaultRate: dice.pick([0, 0.05, 0.3]),
    staleReadRate: dice.pick([0, 0, 0, 0.3]),
  };
}

function drawHazards(dice: Dice): Hazards {
  const rate = (usual: number): number => dice.pick([0, 0, usual, 4 * usual]);
  return {
    crash: rate(0.002),
    freeze: rate(0.002),
    storeError: rate(0.002),
    storeCrash: rate(0.004),
    storeOutage: rate(0.004),
    neverLeft: rate(0.02),
  };
}

/** A load balancer that picks any process, live or not. */
function proxyOver(machines: readonly Machine[], dice: Dice): Proxy {
  const reach = <T>(act: (guard: Guard) => Promise<T>): Promise<T> => dice.pick(machines).serve(act);
  return {
    call: (agent, name, args, meta, signal) =>
      reach(
        async (guard) =>
          (await guard.call({ caller: { agent }, name, args, meta, signal }))._meta?.[RECEIPT_KEY] as Receipt,
      ),
    holds: () => reach(async ({ store }) => (await listApprovals(store.db, { status: "pending" })).items),
    decide: (id, by, decision) => reach((guard) => guard.decide(id, by, decision)),
    incidents: () => reach(async ({ store }) => (await listIncidents(store.db, { status: "open" })).items),
    show: (id) =>
      reach(async ({ store }) => (await getCall(store.db, id)) as unknown as { args: Args; createdAt: number }),
    resolve: (id, by, resolution) => reach((guard) => guard.resolve(id, by, resolution)),
  };
}
