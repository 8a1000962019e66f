import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fillStore, LONG_RUN } from "../../bench/fill-store.js";
import { AGENTS, READS, WRITES } from "../../bench/made-up-calls.js";
import { systemClock } from "../../src/base/clock.js";
import type { StoreLocation } from "../../src/config/settings.js";
import { namesInCalls, outcomesByBar, sum, totals, writesSent } from "../../src/console/figures.js";
import { listCalls } from "../../src/store/queries.js";
import { catchUp } from "../../src/store/search/indexer.js";
import { searchCalls } from "../../src/store/search/search.js";
import { openStore } from "../../src/store/store.js";
import { lacksPostgres } from "../support/needs.js";
import { freshDatabase } from "../support/postgres.js";
import { cleanUp, folder } from "../support/program.js";

async function filled(location: StoreLocation) {
  const store = await openStore(location, { clock: systemClock });
  cleanUp(() => store.close());
  await fillStore(store, { calls: 3500, days: 7 });
  const access = { redactions: () => [], everyRedaction: [] };
  const rulebook = { adapters: new Map() } as never;
  const source = { store, rulebook, settings: { secrets: [] }, access: () => access };
  await expect.poll(() => catchUp(source), { timeout: 90_000 }).toBe(true);
  return { source, db: store.db, all: (await listCalls(store.db, { limit: 3500 })).items };
}

const maybe = <T>(...values: T[]) => fc.constantFrom(undefined, ...values);

describe.each(["sqlite", "postgres"] as const)("on %s", (kind) => {
  it.skipIf(kind === "postgres" && lacksPostgres())(
    "filters and counts agree with a plain reading of every call",
    async () => {
      const { source, db, all } = await filled(
        kind === "sqlite" ? { kind, path: join(folder(), "store.db") } : { kind, url: await freshDatabase() },
      );
      expect(all.filter(({ run }) => run === LONG_RUN).length).toBeGreaterThan(500);
      const filters = fc.record({
        agent: maybe(AGENTS[0], AGENTS[3], "nobody"),
        tool: maybe(READS[0], WRITES[0]),
        outcome: maybe("ok", "verified", "denied"),
        run: maybe(undefined, all[700].run, LONG_RUN, LONG_RUN),
        sinceMs: maybe(all[1000].createdAt),
        q: maybe(undefined, undefined, "late order", all[9].args.id as string),
        oldestFirst: fc.boolean(),
        limit: fc.constantFrom(7, 200),
      });
      const agrees = fc.asyncProperty(filters, async (filter) => {
        const { q, agent, tool, outcome, run, sinceMs = 0, oldestFirst, limit } = filter;
        const wanted = (oldestFirst ? all.toReversed() : all)
          .filter((call) =>
            [agent, tool, outcome, run].every(
              (value, n) => !value || value === [call.agent.id, call.tool, call.outcome, call.run][n],
            ),
          )
          .filter(({ createdAt }) => createdAt >= sinceMs)
          .filter(({ args, reply }) => !q || args.id === q || (q === "late order" && reply));
        const first = await searchCalls(source, filter);
        const second = first.next ? (await searchCalls(source, { ...filter, cursor: first.next })).items : [];
        expect([...first.items, ...second].map(({ id }) => id)).toEqual(wanted.slice(0, 2 * limit).map(({ id }) => id));
      });
      await fc.assert(agrees, { seed: 1, numRuns: 100 });

      expect((await namesInCalls(db, "tool")).sort()).toEqual([...new Set(all.map(({ tool }) => tool))].sort());
      const sinceMs = Math.floor(all[600].createdAt / 3_600_000) * 3_600_000;
      const recent = all.filter(({ createdAt }) => createdAt >= sinceMs);
      expect(sum(await totals(db, "outcome", sinceMs))).toBe(recent.length);
      const bars = await outcomesByBar(db, sinceMs, 24 * 3_600_000);
      expect(sum(bars)).toBe(recent.length);
      expect(new Set(bars.map(({ bar }) => bar))).toEqual(
        new Set(recent.map(({ createdAt }) => Math.floor((createdAt - sinceMs) / (24 * 3_600_000)))),
      );
      const verified = (await writesSent(db, sinceMs)).filter(({ outcome }) => outcome === "verified");
      expect(sum(verified)).toBe(recent.filter(({ outcome, repeatOf }) => outcome === "verified" && !repeatOf).length);
    },
    120_000,
  );
});
