import { afterAll, expect, it } from "vitest";
import { FATES } from "./faults.js";
import { SAFE } from "./machine.js";
import { TWISTS } from "./plan.js";
import { Simulator } from "./simulator.js";

const simulator = new Simulator();
afterAll(() => simulator.close());

it("keeps the promises on 100 seeds, which between them meet every fault", { timeout: 600_000 }, async () => {
  const met = new Set<string>();
  for (let seed = 1; seed <= 100; seed++) {
    const { breaches, counts } = await simulator.run(seed);
    const violations = breaches.filter(({ assuming }) => assuming === undefined);
    expect(violations, `npx tsx scripts/simulate.ts --seed ${seed}`).toEqual([]);
    for (const [what, count] of Object.entries(counts)) if (count > 0) met.add(what);
  }
  const outcomes = ["verified", "unverified", "denied", "held", "rejected", "failed", "mismatch", "unknown", "repeat"];
  const faults = [...Object.keys(FATES).map((fault) => `bank: ${fault}`), ...Object.keys(SAFE)];
  const twists = [...TWISTS.map((twist) => `seeds with ${twist}`), "runs that passed", "runs that failed"];
  expect([...met].sort()).toEqual([...outcomes, ...faults, ...twists].sort());
});

it("replays a seed exactly", async () => {
  const digests = [];
  for (const seed of [1, 2, 3, 3, 2, 1]) digests.push((await simulator.run(seed)).digest);
  expect(digests).toEqual(digests.toReversed());
  expect(new Set(digests).size).toBe(3);
});
