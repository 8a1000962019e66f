import { copyFileSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { systemClock } from "../../../src/base/clock.js";
import { buildRulebook, loadSettings } from "../../../src/config/load.js";
import { readSource } from "../../../src/config/source.js";
import { openStore } from "../../../src/store/store.js";
import { Bank } from "../bank.js";
import { readBooks } from "../books.js";
import { FakeClock } from "../clock.js";
import { Dice } from "../dice.js";
import { SAFE, type Site } from "../machine.js";
import { drawPlan } from "../plan.js";
import { writeTerms } from "../terms.js";
import { type Breach, checkTasks, type Ledger } from "./checker.js";
import { playTasks } from "./story.js";

export type TaskReport = {
  seed: number;
  calls: number;
  breaches: Breach[];
  counts: Record<string, number>;
  ledger: Ledger;
};

const source = (name: string) => readSource(join(import.meta.dirname, name));

/** The simulator's processes, bank and faults, with a story of runs that defer and undo. */
export class TaskSimulator {
  private readonly dir = mkdtempSync(join(existsSync("/dev/shm") ? "/dev/shm" : tmpdir(), "readback-"));
  private readonly terms = writeTerms(this.dir, { refunds: 0, charges: 0 }, { url: "http://127.0.0.1/never-dialled" });
  private readonly settings = loadSettings(join(this.terms, "readback.yaml"), {});
  private readonly rulebook = buildRulebook({
    adapters: { bank: source("adapter.yaml") },
    policies: [source("policy.yaml")],
  });
  private readonly blank = join(this.dir, "blank.db");
  private readonly ready = openStore({ kind: "sqlite", path: this.blank }, { clock: systemClock }).then((store) =>
    store.close(),
  );

  async run(seed: number): Promise<TaskReport> {
    await this.ready;
    const dir = mkdtempSync(join(this.dir, "seed-"));
    const path = join(dir, "readback.db");
    copyFileSync(this.blank, path);
    try {
      return await this.play(seed, path);
    } finally {
      rmSync(dir, { recursive: true });
    }
  }

  close(): void {
    rmSync(this.dir, { recursive: true });
  }

  private async play(seed: number, path: string): Promise<TaskReport> {
    const [clock, dice] = [new FakeClock(), new Dice(seed)];
    const [bank, plan] = [new Bank(clock, dice, 15_000), drawPlan(dice)];
    const { hazards, slowdown } = plan;
    const settings = { ...this.settings, store: { kind: "sqlite", path } as const };
    const quiet = { bankDownUntil: 0, mishaps: { ...SAFE }, onWrite: () => undefined };
    const site: Site = { clock, dice, bank, settings, rulebook: this.rulebook, hazards, slowdown, ...quiet };
    // In the worst weather hardly a write is confirmed, and so there is little to undo.
    bank.weather = { ...plan.weather, writeFaultRate: plan.weather.writeFaultRate / 3 };
    const { tasks, calls } = await playTasks(plan, site);

    const store = await openStore(settings.store, { clock: systemClock });
    const ledger = { bank, tasks, books: await readBooks(store.db) };
    await store.close();
    const events = [
      ...ledger.books.calls.flatMap(({ undoOf, deferredAt, outcome }) =>
        undoOf ? `undo: ${outcome}` : deferredAt ? `deferred: ${outcome}` : [],
      ),
      ...ledger.books.runs.flatMap(({ verdict }) => [
        `runs that ${verdict?.passed ? "passed" : "failed"}`,
        ...(verdict?.undo?.not_restored ?? []).flatMap(({ undo, findings }) =>
          findings && !undo ? "undo: refused after a change" : [],
        ),
      ]),
    ];
    const counts: Record<string, number> = { ...site.mishaps };
    for (const event of events) counts[event] = (counts[event] ?? 0) + 1;
    return { seed, calls, breaches: checkTasks(ledger), counts, ledger };
  }
}
