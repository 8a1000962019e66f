import { beforeAll, describe, expect, it } from "vitest";
import { overHttp } from "../support/clients.js";
import { lacksPostgres } from "../support/needs.js";
import { eventually, KEYS } from "../support/program.js";
import { type Shop, shop } from "./rig.js";

const SCHEMA = `
create table items (id int generated always as identity primary key, name text, price numeric, doc json, extra jsonb,
  tags text[], raw bytea, made timestamptz, secret text, doubled numeric generated always as (price * 2) stored);
insert into items (name, price, doc, extra, tags, raw, made, secret) select 'it''s ' || i, 1.10, '{"a":  9007199254740993}',
  'null', '[0:1]={a,NULL}', '\\x00', '2024-01-01 10:00:00.123456+05', 'hush-' || i from generate_series(1, 9) i;
create table tickets (id int primary key, status text, touched timestamptz);
create function stamp() returns trigger language plpgsql as $$ begin new.touched = now(); return new; end $$;
create trigger stamp before insert or update on tickets for each row execute function stamp();
create table replies (id serial primary key, ticket int references tickets on delete cascade);
insert into tickets values (1, 'open'), (2, 'open'), (3, 'open'); insert into replies (ticket) values (2);`;

describe.skipIf(lacksPostgres())("undoing a SQL write", () => {
  let db: Shop;
  beforeAll(async () => {
    const rules = [{ id: "all", tools: ["shop.execute"], then: "auto_approve" }];
    db = await shop(SCHEMA, { rules, redact: [{ tools: ["shop.*"], fields: ["secret"] }] });
  });
  const undo = ({ id }: { id: string }) => db.proxy.api(KEYS.first, "POST", `/v1/calls/${id}/undo`);
  const state = async () => [
    await db.sql("select i::text from items i order by id"),
    await db.sql("select id, status from tickets order by id"),
  ];

  it.each([
    "update items set name = null, price = price + 1, doc = '1', extra = null, tags = '{}', raw = 'a', made = now() where id < 3",
    "update items set secret = 'new' where id = 3",
    "delete from items where id in (4, 5)",
    "insert into items (name) values ('a'), ('b')",
    "update tickets set id = 30, touched = now() where id = 3",
    "delete from tickets where id = 3",
  ])("restores exactly what was there before %s", async (sql) => {
    const before = await state();
    const write = await db.execute(sql);
    const { status, body } = await undo(write);
    expect([write.outcome, status, body]).toMatchObject(["verified", 200, { outcome: "verified" }]);
    expect(await state()).toEqual(before);
    expect(JSON.stringify(await db.get(`calls/${body.id}`))).not.toContain("hush-");
    expect((await undo(write)).status).toBe(409);
  });

  it("keeps another's change to another column", async () => {
    const write = await db.execute("update items set name = 'mine' where id = 6");
    await db.sql("update items set price = 5 where id = 6");
    expect((await undo(write)).body.outcome).toBe("verified");
    expect(await db.sql("select name, price from items where id = 6")).toEqual([{ name: "it's 6", price: "5" }]);
  });

  it.each([
    ["update items set name = 'mine' where id = 7", "update items set name = 'theirs' where id = 7", /theirs/],
    ["insert into tickets values (10, 'new')", "update tickets set status = 'theirs' where id = 10", /theirs/],
    [
      "insert into tickets values (11, 'new')",
      "insert into replies (ticket) values (11)",
      /also change public.replies/,
    ],
    ["delete from tickets where id = 2", "select 1", /side effects on public.replies/],
    ["delete from tickets where id = 1", "insert into tickets values (1, 'theirs')", /exists again/],
  ])("refuses to undo %s after %s", async (sql, meanwhile, why) => {
    const write = await db.execute(sql);
    await db.sql(meanwhile);
    const before = await state();
    const { status, body } = await undo(write);
    expect([status, JSON.stringify(body)]).toEqual([409, expect.stringMatching(why)]);
    expect(await state()).toEqual(before);
  });

  it("leaves nothing of a failed run", async () => {
    const before = await state();
    const terms = { agent: "agent", on_failure: "undo", end_state: [{ id: "never", require: "false" }] };
    const { body: run } = await db.proxy.api(KEYS.workflow, "POST", "/v1/runs", terms);
    const agent = await overHttp(db.proxy, run.token);
    for (const sql of [
      "insert into tickets values (20, 'new')",
      "update tickets set status = 'solved' where id = 20",
      "update items set price = price * 3 where id > 7",
      "delete from items where id = 8",
    ])
      expect((await db.call("execute", sql, undefined, agent)).outcome).toBe("verified");
    expect((await db.proxy.api(KEYS.workflow, "POST", `/v1/runs/${run.id}/finish`)).body.passed).toBe(false);
    await eventually(async () => JSON.stringify(await state()) === JSON.stringify(before), 15_000);
    expect(await state()).toEqual(before);
  });
});
