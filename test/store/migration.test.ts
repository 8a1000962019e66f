import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Kysely, PostgresDialect, sql } from "kysely";
import pg from "pg";
import { describe, expect, it, onTestFinished } from "vitest";
import { verifyLog } from "../../src/audit/verify.js";
import { systemClock as clock } from "../../src/base/clock.js";
import { firstTables } from "../../src/store/migrations.js";
import { listApprovals, listCalls } from "../../src/store/queries.js";
import { openSqlite } from "../../src/store/sqlite/open.js";
import { openStore } from "../../src/store/store.js";
import { start } from "../guard/rig.js";
import { lacksPostgres } from "../support/needs.js";
import { freshDatabase } from "../support/postgres.js";
import { eventually, folder } from "../support/program.js";

// Every row of a store that the last release of format 1 left when it was killed, with a call in each state.
const { files, tables } = JSON.parse(readFileSync(join(import.meta.dirname, "interrupted-format-1.json"), "utf8"));

async function format1(kind: "sqlite" | "postgres") {
  const place = kind === "sqlite" ? join(folder(), "readback.db") : await freshDatabase();
  const pool = () => new pg.Pool({ connectionString: place });
  const db =
    kind === "sqlite" ? await openSqlite(place, clock) : new Kysely({ dialect: new PostgresDialect({ pool: pool() }) });
  onTestFinished(() => db.destroy());
  await firstTables(db, kind);
  await sql`delete from head`.execute(db);
  for (const [table, rows] of Object.entries(tables)) await db.insertInto(table).values(rows).execute();
  return { place, db, location: kind === "sqlite" ? { kind, path: place } : { kind, url: place } };
}

for (const kind of ["sqlite", "postgres"] as const) {
  describe.skipIf(kind === "postgres" && lacksPostgres())(`a store of format 1, on ${kind}`, () => {
    it("is taken up with its calls in every state, and none is sent twice", async () => {
      const states = tables.calls.map(({ state }) => state);
      expect(new Set(states)).toEqual(new Set(["claimed", "held", "approved", "journaled", "answered"]));
      const { place } = await format1(kind);
      // The leases have long run out. Of the two intents, C's had landed.
      const accounts = { A: { credit: 10 }, B: { credit: 0 }, C: { credit: 30 }, D: { credit: 0 }, E: { credit: 0 } };
      const { guard, desk, call, approve } = await start(place, { ...files, accounts });
      const outcomes = async () => {
        const { items } = await listCalls(guard.store.db, { oldestFirst: true });
        const running = items.some(({ state }) => state !== "answered" && state !== "held");
        return !running && items.map(({ args, outcome }) => `${args.id as string} ${outcome}`);
      };
      expect(await eventually(outcomes)).toEqual([
        "17 ok",
        "A verified",
        "B unknown",
        "17 held",
        "18 verified",
        "C verified",
        "D unknown",
        "E failed",
      ]);

      expect(await call("credit", { id: "A", amount: 10 })).toMatchObject({ repeat_of: tables.calls[1].id });
      expect((await call("credit", { id: "B", amount: 1 })).rules).toMatchObject([{ id: "unsettled-write" }]);
      expect((await call("credit", { id: "E", amount: 16 })).rules).toMatchObject([{ id: "cap" }]);
      expect((await call("credit", { id: "E", amount: 15 })).outcome).toBe("verified");
      await approve((await listApprovals(guard.store.db, { status: "pending" })).items[0].id);
      await eventually(() => !desk.tickets[17]);
      expect(desk.sent("delete_ticket")).toEqual([{ id: "18" }, { id: "17" }]);
      expect(desk.sent("credit")).toEqual([{ id: "E", amount: 15 }]);

      await guard.flush();
      const verified = await guard.store.snapshot((db) => verifyLog(db, { keys: [], kept: tables.checkpoints }));
      expect(verified).toMatchObject({ ok: true, first: 1 });
      expect(verified.entries).toBeGreaterThan(tables.audit.length);
    });

    it("is migrated once by processes that start together, and shuts out those of format 1", async () => {
      const { db, location } = await format1(kind);
      const stores = await Promise.all([1, 2, 3].map(() => openStore(location, { clock })));
      await Promise.all(stores.map((store) => store.close()));
      expect((await sql`select version from meta`.execute(db)).rows).toEqual([{ version: 2 }]);
      // Such a process begins each write by reading this row, and starts by inserting it if there is none.
      expect((await sql`select * from head`.execute(db)).rows).toEqual([]);
      await expect(db.insertInto("head").values(tables.head).execute()).rejects.toThrow("Upgrade Readback");
    });
  });
}
