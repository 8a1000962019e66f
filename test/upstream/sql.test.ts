import { join } from "node:path";
import Database from "better-sqlite3";
import { beforeAll, describe, expect, it } from "vitest";
import { overHttp, receiptOf, textOf } from "../support/clients.js";
import { lacksPostgres } from "../support/needs.js";
import { freshDatabase, query } from "../support/postgres.js";
import { eventually, folder, freePort, serve } from "../support/program.js";
import { failsWith, lookupsOn } from "./lookup-rig.js";
import { server } from "./rig.js";

const SEED = `create table accounts (id bigint primary key, code text, note text, frozen boolean);
  insert into accounts values (1, '17', 'first', false), (2, '18', 'second', true), (9007199254740993, '19', 'huge', false)`;
const COUNTING = "with recursive n(i) as (select 1 union all select i + 1 from n)";
const lookups = {
  "account(id)": { sql: "select id, note from accounts where id = $1;", select: "result[?0].orValue(null)" },
  "by_code(code, unused)": { sql: "select note from accounts where code = $1 or note = $1 -- either" },
  "by_note(unused, note)": { sql: "select code from accounts where note = $2 and '$3' <> '--'; -- not $1" },
  "wipe()": { sql: "delete from accounts returning id" },
  "wipe_later()": { sql: "select 1) x; commit; delete from accounts; select * from (select 1" },
  "endless_rows()": { sql: `${COUNTING} select i from n` },
  "runaway()": { sql: `${COUNTING} select count(*) from n` },
  "missing()": { sql: "select * from no_such_table" },
};
const noPostgres = lacksPostgres();

async function postgres() {
  const url = await freshDatabase();
  await query(url, SEED);
  return { kind: "postgres", url };
}

async function sqlite() {
  const path = join(folder(), "ledger.db");
  new Database(path).exec(SEED).close();
  return { kind: "sqlite", path };
}

describe.each(noPostgres ? [sqlite] : [sqlite, postgres])("a lookup in %o", (create) => {
  let up: Awaited<ReturnType<typeof lookupsOn>>;
  beforeAll(async () => {
    up = await lookupsOn({ kind: "sql", database: await create(), maxRows: 10 }, { lookups });
  });

  it("gives rows, with every digit of a bigint", async () => {
    expect(await up.fetch("account", ["1"])).toEqual({ value: { id: 1, note: "first" } });
    expect(await up.fetch("account", ["9007199254740993"])).toEqual({
      value: { id: "9007199254740993", note: "huge" },
    });
    expect(await up.fetch("account", [3])).toEqual({ value: null });
  });

  it("binds values and never splices them", async () => {
    expect(await up.fetch("by_code", [17, "x"])).toEqual({ value: [{ note: "first" }] });
    expect(await up.fetch("by_code", ["' or '1' = '1", "x"])).toEqual({ value: [] });
  });

  it("may skip a parameter, and end in a comment", async () => {
    expect(await up.fetch("by_note", [1, "second"])).toEqual({ value: [{ code: "18" }] });
  });

  it("cannot write", async () => {
    expect(await up.fetch("wipe")).toHaveProperty("error");
    expect(await up.fetch("wipe_later")).toHaveProperty("error");
    expect(await up.fetch("account", [1])).toMatchObject({ value: { id: 1 } });
  });

  it("fails past the row cap, and on a missing table", async () => {
    expect(await up.fetch("endless_rows")).toEqual(failsWith("more than 10 rows (max_rows)"));
    expect(await up.fetch("missing")).toEqual(failsWith("no_such_table"));
  });

  it("has a runaway query stopped, and serves others meanwhile and afterwards", async () => {
    const untilMs = Date.now() + 700;
    const facts = await Promise.all([up.fetch("runaway", [], { untilMs: () => untilMs }), up.fetch("account", [1])]);
    expect(facts).toMatchObject([failsWith("timeout"), { value: { id: 1 } }]);
    const many = await Promise.all(Array.from({ length: 30 }, () => up.fetch("account", [2])));
    expect(many.filter((fact) => "error" in fact)).toEqual([]);
  });
});

it("names a SQLite file that is not there, and does not create it", async () => {
  const database = { kind: "sqlite", path: join(folder(), "nope.db") };
  const up = await lookupsOn({ kind: "sql", database, maxRows: 10 }, { lookups });
  expect(up.connection.health()).toMatchObject({
    up: false,
    reason: expect.stringContaining("nope.db could not be opened"),
  });
  expect(await up.fetch("account", [1])).toEqual(failsWith("unavailable"));
});

describe.skipIf(noPostgres)("PostgreSQL as the system of record", () => {
  it("gives exact JSON for its types", async () => {
    const sql = `select 12.50::numeric as price, 0.1234567890123456789 as fine, '2025-10-01'::date as day,
      '2025-10-01 15:00:00.123456+02'::timestamptz as at, array[1, 2]::bigint[] as ids, '{"a": true}'::jsonb as doc`;
    const up = await lookupsOn(
      { kind: "sql", database: await postgres(), maxRows: 10 },
      { lookups: { "types()": { sql } } },
    );
    const row = {
      price: 12.5,
      fine: "0.1234567890123456789",
      day: "2025-10-01",
      at: "2025-10-01T13:00:00.123456+00:00",
    };
    expect(await up.fetch("types")).toEqual({ value: [{ ...row, ids: [1, 2], doc: { a: true } }] });
  });

  it("refuses a write hidden in a function, and is left with no runaway query", async () => {
    const database = await postgres();
    await query(database.url, "create sequence ids");
    const up = await lookupsOn(
      { kind: "sql", database, maxRows: 10 },
      { lookups: { ...lookups, "next()": { sql: "select nextval('ids')" } } },
    );
    expect(await up.fetch("next")).toEqual(failsWith("read-only transaction"));
    const untilMs = Date.now() + 500;
    expect(await up.fetch("runaway", [], { untilMs: () => untilMs })).toEqual(failsWith("timeout"));
    const active = "select 1 from pg_stat_activity where datname = current_database() and state = 'active'";
    await eventually(async () => (await query(database.url, active)).length === 1);
  });

  it("is reported as out when it cannot be reached", async () => {
    const database = { kind: "postgres", url: `postgres://nobody@127.0.0.1:${await freePort()}/none` };
    const up = await lookupsOn({ kind: "sql", database, maxRows: 10 }, { lookups });
    expect(up.connection.health()).toMatchObject({ up: false, reason: expect.stringContaining("ECONNREFUSED") });
  });

  it("verifies a write, and catches a server that lies in both its write and its read", async () => {
    const { url } = await postgres();
    const bank = {
      command: process.execPath,
      args: [server("liar.mjs")],
      env: { DATABASE_URL: url },
      adapter: "bank.yaml",
    };
    const verify = [{ read: "ledger.account(args.id)", expect: { note: "${args.note}" } }];
    const proxy = await serve(
      { upstreams: { bank, ledger: { sql: url, adapter: "ledger.yaml" } }, policies: ["policy.yaml"] },
      {
        "bank.yaml": {
          tools: {
            get_account: { effect: "read" },
            set_note: { effect: "write", idempotent: true, settle: "0s", verify },
          },
        },
        "ledger.yaml": { lookups: { "account(id)": lookups["account(id)"] } },
        "policy.yaml": { allow: ["bank.*"] },
      },
    );
    const agent = await overHttp(proxy);
    expect(receiptOf(await agent.call("set_note", { id: 1, note: "paid" })).outcome).toBe("verified");
    expect(receiptOf(await agent.call("set_note", { id: 2, note: "paid" }))).toMatchObject({
      outcome: "mismatch",
      claims: { changed: false },
    });
    expect(textOf(await agent.call("get_account", { id: 2 }))).toContain("paid");
    expect(await query(url, "select note from accounts where id < 3 order by id")).toEqual([
      { note: "paid" },
      { note: "second" },
    ]);
  });
});
