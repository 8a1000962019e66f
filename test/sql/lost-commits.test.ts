import { beforeAll, describe, expect, it } from "vitest";
import { lacksPostgres } from "../support/needs.js";
import { eventually } from "../support/program.js";
import { type Shop, shop } from "./rig.js";

const SCHEMA = `create table ledger (id serial primary key, memo text);
  create table counters (id int primary key, n int); insert into counters values (1, 0), (2, 0)`;
const COMMIT = /^Q.{4}commit/s;

describe.skipIf(lacksPostgres())("a commit whose reply is lost", () => {
  let db: Shop;
  beforeAll(async () => {
    db = await shop(SCHEMA, { rules: [{ id: "all", tools: ["shop.execute"], then: "auto_approve" }] });
  });
  const add = (memo: string) => db.execute("insert into ledger (memo) values ($1)", [memo]);
  const count = async (memo: string) => (await db.sql(`select 1 from ledger where memo = '${memo}'`)).length;

  it("is verified if PostgreSQL says that it committed", async () => {
    db.relay.once(COMMIT, (forward, hangUp) => (forward(), hangUp()));
    expect(await add("landed")).toMatchObject({ outcome: "verified", attempts: 1 });
    expect((await add("landed")).repeat_of).toBeDefined();
    expect(await count("landed")).toBe(1);
  });

  it("has failed if PostgreSQL says that it did not, and may be sent again", async () => {
    db.relay.once(COMMIT, (_, hangUp) => hangUp());
    expect(await add("dropped")).toMatchObject({ outcome: "failed", text: expect.stringContaining("rolled back") });
    expect(await count("dropped")).toBe(0);
    expect((await add("dropped")).outcome).toBe("verified");
    expect(await count("dropped")).toBe(1);
  });

  it("locks only its own row while it is in doubt, and is settled by a recheck", async () => {
    let deliver = () => {};
    db.relay.once(COMMIT, (forward, hangUp, dropClient) => {
      dropClient();
      deliver = () => (forward(), hangUp());
    });
    const { id, outcome } = await db.execute("update counters set n = n + 1 where id = 1");
    expect(outcome).toBe("unknown");
    expect((await db.execute("update counters set n = n + 1 where id = 2")).outcome).toBe("verified");
    deliver();
    await eventually(async () => (await db.get(`calls/${id}`)).outcome === "verified");
    expect(await db.sql("select n from counters")).toEqual([{ n: 1 }, { n: 1 }]);
  });

  it("never applies a statement twice across a kill", async () => {
    const points = [
      ["before its id is stored", /pg_current_xact_id/, false, "failed"],
      ["before COMMIT arrives", COMMIT, false, "failed"],
      ["after COMMIT", COMMIT, true, "verified"],
    ] as const;
    const ends = [];
    for (const [memo, at, arrives] of points) {
      const reached = new Promise<() => void>((resolve) =>
        db.relay.once(at, (forward, hangUp) => resolve(() => (arrives && forward(), hangUp()))),
      );
      add(memo).catch(() => undefined);
      ends.push(await reached);
    }
    await db.proxy.kill();
    for (const end of ends) end();
    await db.restart();

    for (const [memo, , , outcome] of points) {
      const { items } = await db.get("calls?limit=100");
      const { id } = items.findLast((call: { args: { params?: string[] } }) => call.args.params?.[0] === memo);
      await eventually(async () => (await db.get(`calls/${id}`)).outcome !== "unknown", 30_000);
      expect((await db.get(`calls/${id}`)).outcome).toBe(outcome);
    }
    // The one that committed goes first, so that the others are not taken for its rewording.
    for (const [memo] of points.toReversed()) {
      for (let tries = 0; tries < 3; tries++) await add(memo);
      expect(await count(memo)).toBe(1);
    }
  }, 90_000);
});
