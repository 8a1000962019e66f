import { copyFileSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { systemClock } from "../../src/base/clock.js";
import { sha256 } from "../../src/base/json.js";
import { loadRulebook, loadSettings } from "../../src/config/load.js";
import type { Rulebook } from "../../src/config/rulebook.js";
import type { Settings } from "../../src/config/settings.js";
import { openStore } from "../../src/store/store.js";
import { Bank } from "./bank.js";
import { readBooks } from "./books.js";
import { check } from "./checker/check.js";
import { type Breach, History } from "./checker/history.js";
import { falseAlarms } from "./checker/records.js";
import { FakeClock } from "./clock.js";
import { Dice } from "./dice.js";
import { editionsOf } from "./editions.js";
import { SAFE, type Site } from "./machine.js";
import { drawPlan, type Plan } from "./plan.js";
import { playStory } from "./story.js";
import { writeTerms } from "./terms.js";

const BUDGET = { refunds: 400, charges: 3 };

export interface Report {
  seed: number;
  plan: Plan;
  calls: number;
  breaches: Breach[];
  /** How often each outcome, fault, mishap and twist came about. */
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
  private readonly editions: Rulebook[];
  private readonly blank: Promise<string>;

  constructor() {
    this.settings = loadSettings(
      join(writeTerms(this.dir, BUDGET, { url: "http://127.0.0.1/never-dialled" }), "readback.yaml"),
      {},
    );
    this.editions = editionsOf(loadRulebook(this.settings));
    const path = join(this.dir, "blank.db");
    this.blank = openStore({ kind: "sqlite", path }, { clock: systemClock }).then(async (store) => {
      await store.close();
      return path;
    });
  }

  async run(seed: number): Promise<Report> {
    const dir = mkdtempSync(join(this.dir, "seed-"));
    const path = join(dir, "readback.db");
    copyFileSync(await this.blank, path);
    const witness = new Database(path);
    try {
      return await play(seed, { ...this.settings, store: { kind: "sqlite", path } }, this.editions, witness);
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
  settings: Settings,
  editions: Rulebook[],
  witness: Database.Database,
): Promise<Report> {
  const [clock, dice] = [new FakeClock(), new Dice(seed)];
  const bank = new Bank(clock, dice, 15_000);
  const plan = drawPlan(dice);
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
    settings: plan.twists.has("short idle") ? { ...settings, runs: { ...settings.runs, idleMs: 3000 } } : settings,
    rulebook: editions[0]!,
    hazards: plan.hazards,
    bankDownUntil: 0,
    slowdown: plan.slowdown,
    mishaps: { ...SAFE },
    onWrite({ note }) {
      if (!intents.get(note))
        breaches.push({ promise: "P4", what: `${JSON.stringify(note)} left before its intent was committed` });
    },
  };
  bank.weather = plan.weather;
  const { diary, wire } = await playStory(plan, site, editions);

  const store = await openStore(settings.store, { clock: systemClock });
  const history = new History(bank, diary, await readBooks(store.db), BUDGET, wire);
  await store.close();
  breaches.push(...check(history), ...(plan.calm ? falseAlarms(history) : []));
  const counts: Record<string, number> = { ...site.mishaps };
  const events = [
    ...diary.answers.map(({ receipt }) => (receipt.repeat_of ? "repeat" : receipt.outcome)),
    ...bank.writes.map(({ fault }) => `bank: ${fault}`),
    ...[...plan.twists].map((twist) => `seeds with ${twist}`),
    ...history.books.runs.flatMap(({ openedBy, verdict }) =>
      openedBy && verdict ? [`runs that ${verdict.passed ? "passed" : "failed"}`] : [],
    ),
  ];
  for (const event of events) counts[event] = (counts[event] ?? 0) + 1;
  const digest = sha256(JSON.stringify([bank.writes, diary, history.books]));
  return { seed, plan, calls: diary.calls, breaches, counts, digest, history };
}
