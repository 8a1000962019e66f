import { afterAll, expect, it } from "vitest";
import { TaskSimulator } from "./simulator.js";

const simulator = new TaskSimulator();
afterAll(() => simulator.close());

it("keeps the promises of undo and defer on 10 seeds", { timeout: 600_000 }, async () => {
  const met = new Set<string>();
  for (let seed = 1; seed <= 10; seed++) {
    const { breaches, counts } = await simulator.run(seed);
    const violations = breaches.filter(({ assuming }) => assuming === undefined);
    expect(violations, `npx tsx scripts/simulate-tasks.ts --seed ${seed}`).toEqual([]);
    for (const [what, count] of Object.entries(counts)) if (count > 0) met.add(what);
  }
  const wanted = [
    "crash",
    "undo: verified",
    "undo: refused after a change",
    "deferred: verified",
    "deferred: rejected",
  ];
  expect(wanted.filter((what) => !met.has(what))).toEqual([]);
});
