import { beforeAll, describe, expect, it } from "vitest";
import { lacksPostgres } from "../support/needs.js";
import { KEYS, readback } from "../support/program.js";
import { type Shop, shop } from "./rig.js";

const SCHEMA = `
create table accounts (id int primary key, owner text, cents bigint not null, frozen bool default false);
insert into accounts select i, 'owner ' || i, 100, i = 9 from generate_series(1, 40) i;
create table orders (id serial primary key, token uuid default gen_random_uuid(), account int references accounts
  on delete cascade deferrable initially deferred, amount int, placed timestamptz default now());
create table notes (id int primary key, body text unique, hits int default 0, touched timestamptz);
insert into notes select i, 'note ' || i from generate_series(1, 20) i;
create function stamp() returns trigger language plpgsql as $$ begin new.touched = now(); return new; end $$;
create trigger stamp before insert or update on notes for each row execute function stamp();
create table "Odd (one)" (a bigint, "b c" bytea, n numeric, j json, jb jsonb, l text[], t timestamptz, f float8,
  twice numeric generated always as (n * 2) stored, primary key (a, "b c"));
create table events (id int, year int, body text, primary key (id, year)) partition by list (year);
create table events_1 partition of events for values in (1);
create table events_2 partition of events for values in (2);
create table keyless (n int);
create view owners as select id, owner from accounts;
create table stubborn (id int primary key, early text, late text);
insert into stubborn select i, 'old', 'old' from generate_series(1, 3) i;
create function keep() returns trigger language plpgsql as $$ begin new.early = old.early; return new; end $$;
create trigger keep before update on stubborn for each row execute function keep();
create function revert() returns trigger language plpgsql as $$
  begin update stubborn set late = 'old' where id = new.id; return null; end $$;
create constraint trigger revert after update on stubborn initially deferred for each row
  when (new.late <> 'old') execute function revert();
create sequence rehearsals;
create table watched (id int primary key);
create function count_run() returns trigger language plpgsql as $$ begin perform nextval('rehearsals'); return new; end $$;
create trigger count_run before insert on watched for each row execute function count_run();`;

const tools = ["shop.execute"];
const POLICY = {
  rules: [
    {
      id: "frozen",
      tools: ["shop.*"],
      when: 'changes.exists(c, c.table == "public.accounts" && c.before != null && c.before.frozen)',
      then: "deny",
    },
    { id: "not-watched", tools, when: '"watched" in sql(args.sql).tables', then: "deny" },
    {
      id: "small",
      tools,
      when: 'changes.all(c, !(c.table in ["public.accounts", "public.orders"]))',
      then: "auto_approve",
    },
  ],
  limits: [
    {
      id: "rows",
      tools,
      when: "size(changes) > 10",
      sum: "size(changes)",
      max: 10,
      per: "1h",
      then: "deny",
      message: "${size(changes)} rows",
    },
  ],
};

describe.skipIf(lacksPostgres())("writing to a database", () => {
  let db: Shop;
  beforeAll(async () => {
    db = await shop(SCHEMA, POLICY, { max_changes: 100 });
  });
  const outcomeOf = async (sql: string, params?: unknown[]) => {
    const { outcome, text } = await db.execute(sql, params);
    return outcome === "verified" ? outcome : text;
  };

  it("holds a write with its rows, keeps no transaction open, and verifies it once approved", async () => {
    const held = await db.execute("update accounts set cents = cents - $1 where id in (1, 2)", [30]);
    expect(await db.get(`approvals/${held.approval}`)).toMatchObject({
      summary: "UPDATE 2 rows in public.accounts",
      rows: { count: 2, side_effects: {} },
      previews: [1, 2].map((id) => ({ change: "update", now: { id, cents: 100 }, becomes: { id, cents: 70 } })),
    });
    const open = "select 1 from pg_stat_activity where datname = current_database() and state like 'idle in%'";
    expect(await db.sql(open)).toEqual([]);
    const shown = await readback(["approvals", "show", held.approval!], {
      cwd: db.proxy.dir,
      env: { READBACK_KEY: KEYS.first },
    });
    expect(shown.stdout).toMatch(/Row +\| Column \| Before \| After\n +update id=1 \| cents +\| 100 +\| 70\n/);

    await db.sql("update accounts set owner = 'someone else' where id = 1");
    expect((await db.approve(held)).outcome).toBe("verified");
    expect(await db.sql("select cents::int from accounts where id <= 2")).toEqual([{ cents: 70 }, { cents: 70 }]);
  });

  it.each([
    ["a value has changed", "update accounts set cents = 0 where id = 3", "update accounts set cents = 1 where id = 3"],
    [
      "another row matches",
      "update accounts set cents = 0 where owner = 'owner 4'",
      "update accounts set owner = 'owner 4' where id = 5",
    ],
    ["its row has gone", "update accounts set cents = 0 where id = 6", "delete from accounts where id = 6"],
    ["it would cascade further", "delete from accounts where id = 7", "insert into orders (account) values (7)"],
    ["its value is random", "update accounts set cents = random() * 1e15 where id = 8", "select 1"],
  ])("is stale if %s", async (_, sql, meanwhile) => {
    const held = await db.execute(sql);
    await db.sql(meanwhile);
    const before = await db.sql("table accounts order by id");
    expect(await db.approve(held)).toMatchObject({ outcome: "rejected", reason: "stale" });
    expect(await db.sql("table accounts order by id")).toEqual(before);
  });

  it("is stale if a row changes between the rehearsal and the commit, and can then be sent again", async () => {
    const sql = "update notes set hits = hits + 1 where id = 1";
    db.relay.once(/rollback/, (forward, hangUp) => {
      forward();
      void db.sql("update notes set hits = 50 where id = 1").then(hangUp);
    });
    expect(await db.execute(sql)).toMatchObject({ outcome: "rejected", reason: "stale" });
    expect(await outcomeOf(sql)).toBe("verified");
    expect(await db.sql("select hits from notes where id = 1")).toEqual([{ hits: 51 }]);
  });

  it("lets generated keys and times differ, and returns the real ones", async () => {
    const sql = "insert into orders (account, amount) values (10, 5), (11, 6) returning id";
    const held = await db.execute(sql);
    expect((await db.get(`approvals/${held.approval}`)).rows.generated).toEqual(["id", "token", "placed"]);
    expect((await db.approve(held)).outcome).toBe("verified");
    expect((await db.execute(sql)).data.rows).toEqual(await db.sql("select id from orders where account in (10, 11)"));
  });

  it("counts what a cascade touches", async () => {
    await db.sql("insert into orders (account) values (12), (12), (12)");
    const held = await db.execute("delete from accounts where id = 12");
    expect((await db.get(`approvals/${held.approval}`)).rows.side_effects).toEqual({ "public.orders": 3 });
    expect((await db.approve(held)).outcome).toBe("verified");
  });

  it("denies by the rows, however the statement names them", async () => {
    const denied = await db.execute(
      "update accounts a set frozen = false from notes n where n.id = a.id and n.body = 'note 9'",
    );
    expect(denied).toMatchObject({ outcome: "denied", rules: [{ id: "frozen" }] });
    expect((await db.query("select 1")).outcome).toBe("ok");
  });

  it("does not rehearse what a rule denies without rows", async () => {
    expect(await db.execute("insert into watched values (1)")).toMatchObject({
      outcome: "denied",
      rules: [{ id: "not-watched" }],
    });
    expect(await db.sql("select is_called from rehearsals")).toEqual([{ is_called: false }]);
  });

  it("stops a forgotten WHERE by a limit, and gives its row count", async () => {
    expect(await outcomeOf("update notes set hits = -1")).toMatch(/Denied[^]*20 rows \(rows\)/);
    expect(await db.sql("select 1 from notes where hits = -1")).toEqual([]);
  });

  it.each([
    ["update notes set hits = 1 where id = 999", /matched no row/],
    ["insert into notes (id) values (2) on conflict do nothing", /matched no row/],
    ["update notes set body = 'note 2' where id = 2", /Not verified.*already as wanted/],
    ["insert into keyless values (1)", /Denied[^]*no primary key/],
    ["update owners set owner = 'x'", /Denied[^]*is a view/],
    ["insert into notes (id) select generate_series(100, 300)", /Denied[^]*201 rows.*limit is 100/],
    ["insert into orders (account) values (999)", /Nothing was sent[^]*violates foreign key/],
    ["update nowhere set a = 1", /"nowhere" does not exist/],
    ["update pg_class set relname = 'x' where false", /not an ordinary table/],
  ])("answers %s plainly", async (sql, answer) => {
    expect(await outcomeOf(sql)).toMatch(answer);
  });

  it.each([
    ["before", "update stubborn set early = 'new', late = late where id = 1", "early"],
    ...[
      "/* a note that comes first */ update stubborn set late = late, early = 'new' where id = 1",
      "update stubborn set (late, early) = (lower(late), concat('n', 'ew')) where id = 1",
      "update stubborn s set early = v.early from (values (1, 'new')) v (id, early) where v.id = s.id",
      "insert into stubborn values (1, 'new', 'old') on conflict (id) do update set early = excluded.early",
    ].map((sql) => ["before", sql, "early"]),
    ["after", "update stubborn set late = 'new' where id = 2", "late"],
  ])("catches a trigger that undoes the change %s it, and leaves the row free", async (_, sql, path) => {
    const answer = await db.execute(sql);
    expect(answer).toMatchObject({ outcome: "mismatch", findings: [{ path, expected: "new", actual: "old" }] });
    expect(await db.get(`calls/${answer.id}`)).toMatchObject({ unsettled: false });
  });

  it("does not verify a column that a trigger may have kept, where it cannot tell what was asked for", async () => {
    await db.execute("insert into stubborn values (7, 'old', 'old')");
    const answer = await db.execute(
      "insert into stubborn values (7, 'new', 'old'), (8, 'new', 'old') on conflict (id) do update set early = excluded.early",
    );
    expect(answer).toMatchObject({ outcome: "unverified", why: expect.stringContaining("old value of early") });
  });

  it("names the columns where a trigger put its own value, and no others", async () => {
    const answer = await db.execute(
      "update notes n set touched = '2020-01-01', hits = n.hits + v.more from (values (1)) v (more) where id = 19",
    );
    expect(answer).toMatchObject({ outcome: "verified", data: { rewritten_by_trigger: ["touched"] } });
  });

  it("tells the inserts of an upsert from its updates", async () => {
    const { id, outcome } = await db.execute(
      "insert into notes (id, body) values (3, 'three'), (30, 'thirty') on conflict (id) do update set body = excluded.body",
    );
    expect(outcome).toBe("verified");
    expect((await db.get(`calls/${id}`)).evidence).toMatchObject([
      { before: { body: "note 3" }, after: { body: "three" } },
      { before: null, after: { body: "thirty" } },
    ]);
  });

  it("follows a row whose key changes", async () => {
    const { id, outcome, data } = await db.execute(
      "update notes n set id = id + 1000, hits = (1 is distinct from 2)::int where id = 4 or id = 5 -- é\n returning n.id",
    );
    expect([outcome, data.rows]).toEqual(["verified", [{ id: 1004 }, { id: 1005 }]]);
    expect((await db.get(`calls/${id}`)).evidence).toMatchObject([
      ...[4, 5].map((old) => ({ before: { id: old }, after: { id: old + 1000 } })),
      ...[4, 5].map((old) => ({ before: { id: old }, after: null })),
    ]);
  });

  it("names a partition by its table, and takes a move for no side effect", async () => {
    expect((await db.execute("insert into events_1 values (1, 1, 'a')")).data).toEqual({
      table: "public.events",
      row_count: 1,
    });
    expect((await db.execute("update events set year = 2")).data).toEqual({ table: "public.events", row_count: 1 });
    expect(await outcomeOf("delete from events")).toBe("verified");
  });

  it("verifies odd names and types under a composite key", async () => {
    const values = `9007199254740993, '\\x00ff', 0.12345678901234567890, '{"a": 1,  "a": 2}', $1, '{a,NULL}', '2024-01-01 10:00:00.123456+05:30', 'NaN'`;
    expect(await outcomeOf(`insert into "Odd (one)" values (${values})`, [{ big: [1, null] }])).toBe("verified");
    expect(await outcomeOf(`update "Odd (one)" set n = n + 1e-20, l[2] = 'b', (jb, t) = ('null', 'infinity')`)).toBe(
      "verified",
    );
    expect(await outcomeOf(`delete from "Odd (one)"`)).toBe("verified");
  });

  it("runs concurrent writes to one row in turn", async () => {
    const amounts = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12];
    const outcomes = await Promise.all(
      amounts.map((n) => outcomeOf("update notes set hits = hits + $1 where id = 10", [n])),
    );
    expect(outcomes).toEqual(amounts.map(() => "verified"));
    expect(await db.sql("select hits from notes where id = 10")).toEqual([{ hits: 78 }]);
  });

  it("runs a statement once within its repeat window, unless a later write has replaced it", async () => {
    const set = (body: string) => db.execute("update notes set body = $1 where id = 11", [body]);
    const first = await set("a");
    expect(await set("a")).toMatchObject({ outcome: "verified", repeat_of: first.id });
    await set("b");
    expect((await set("a")).repeat_of).toBeUndefined();
  });
});
