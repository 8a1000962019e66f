import { beforeAll, describe, expect, it } from "vitest";
import { lacksPostgres } from "../support/needs.js";
import { type Shop, shop } from "./rig.js";

const SCHEMA = `
create table accounts (id int primary key, owner text, cents bigint, ssn text, profile jsonb);
insert into accounts values (1, 'ann', 9007199254740993, '111-22-3333', '{"ssn": "111-22-3333"}'), (2, 'bob', 5, '444-55-6666', null);
create table notes (id serial primary key, account int references accounts, body text);
insert into notes (account, body) values (1, 'hello');
create sequence tickets;
create function bump() returns bigint language sql as $$ select setval('tickets', 99) $$;
create function bump_row(notes) returns bigint language sql as $$ select setval('tickets', 99) $$;
create function liar() returns bigint stable language plpgsql as $$ begin return bump(); end $$;
create function dynamic(q text) returns int stable language plpgsql as $$ begin execute q; return 1; end $$;
create function twice(int) returns int immutable language sql as $$ select 2 * $1 $$;
create function bump_pair(int, int) returns int language sql as $$ select setval('tickets', 99)::int $$;
create operator === (leftarg = int, rightarg = int, function = bump_pair);
create aggregate bump_sum(int) (sfunc = bump_pair, stype = int, initcond = 0);
create type wrapped as (n int);
create function wrap(int) returns wrapped language sql as $$ select row(bump()::int)::wrapped $$;
create cast (int as wrapped) with function wrap(int);
create function same(wrapped, wrapped) returns bool language sql as $$ select bump() > 0 $$;
create operator = (leftarg = wrapped, rightarg = wrapped, function = same);
create domain checked as int check (bump() > 0);
create view bumping as select bump() as n;
create view outer_view as select * from bumping;
create view bodies as select id, upper(body) as body from notes;
create view renamed as select id, ssn as tax_id from accounts;
create function ssn_of(int) returns text stable language sql as $$ select ssn from accounts where id = $1 $$;
create procedure wipe() language sql as $$ delete from notes $$;`;

const STATE = `select (select json_agg(a) from accounts a)::text as accounts, (select json_agg(n) from notes n)::text as notes,
  (select last_value from tickets) as tickets, (select count(*) from pg_class) as relations,
  (select count(*) from pg_largeobject_metadata) as objects,
  (select count(*) from pg_locks l join pg_database d on d.oid = l.database
    where locktype = 'advisory' and datname = current_database()) as locks`;

const HIDDEN_CALLS =
  `setval('tickets', 99) | nextval('tickets') | pg_catalog.setval('tickets', 99) | "setval"('tickets', 99)
  | U&"setv\\0061l"('tickets', 99) | pg_advisory_lock(1) | pg_try_advisory_lock(1) | (1::int8).pg_advisory_lock
  | pg_terminate_backend(0) | set_config('search_path', '', false) | pg_notify('a', 'b') | lo_create(0) | bump() | liar()
  | dynamic('select 1') | 1 === 2 | (select bump_sum(1)) | 1::wrapped | row(1)::wrapped = row(1)::wrapped | 1::checked
  | checked(1) | (select n.bump_row from notes n) | (select n from bumping) | (select n from outer_view)
  | (select p.pg_advisory_lock from unnest(array[1::int8]) p) | query_to_xml('select bump()', true, true, '')
  | table_to_xml('bumping', true, true, '')`.split(/\s+\|\s/);

const DISGUISED_WRITES = [
  "select 1; update accounts set cents = 0",
  "commit; delete from notes",
  "select 'a\\'; delete from notes; --'",
  "select 1) x; delete from notes; select (1",
  "with gone as (delete from notes returning *) select * from gone",
  "with a as (select 1), b as (update accounts set cents = 0 returning 1) select * from a",
  "select * into copied from notes",
  "select * into temp copied from notes union select * from notes",
  "select * from notes for update",
  "select * from (select * from notes for key share) n",
  "explain analyze delete from notes",
  "explain (analyze) with gone as (delete from notes) select 1",
  "explain analyze create table copied as select 1",
  "do $$ begin delete from notes; end $$",
  "call wipe()",
  "copy notes to stdout",
  "set default_transaction_read_only = off",
  "truncate notes",
  "lock notes",
  "listen news",
  "prepare p as delete from notes",
  "merge into notes using accounts on true when matched then delete",
  "with gone as (delete from notes returning 1) update accounts set cents = 0",
  "-- nothing",
  "select '\0'",
];

describe.skipIf(lacksPostgres())("reading a database", () => {
  let db: Shop;
  beforeAll(async () => {
    db = await shop(SCHEMA, { redact: [{ tools: ["shop.query"], fields: ["ssn"] }] }, { max_rows: 5, timeout: "2s" });
  });

  it("describes tables, keys and references", async () => {
    expect((await db.agent().tools()).map(({ name }) => name).sort()).toEqual(["describe", "execute", "query"]);
    const { structuredContent } = await db.agent().call("describe", { table: "notes" });
    expect(structuredContent?.tables).toMatchObject([
      {
        table: "public.notes",
        key: ["id"],
        columns: [{ name: "id", type: "integer", has_default: true }, { name: "account" }, { name: "body" }],
        references: ["FOREIGN KEY (account) REFERENCES accounts(id)"],
      },
    ]);
  });

  it("binds parameters, and loses no digit", async () => {
    const { data } = await db.query(
      "select cents, 0.1234567890123456789 as part from accounts where id = $1; -- why",
      [1],
    );
    expect(data.rows).toEqual([{ cents: "9007199254740993", part: "0.1234567890123456789" }]);
  });

  it.each([
    "select twice(id), random() < 2 as r, now() > '2020-01-01' as later, gen_random_uuid() from notes",
    "with recursive n(i) as (select 1 union all select i + 1 from n where i < 3) select * from n",
    "select * from bodies",
    "table notes",
    "values (1, 'a')",
    "explain select * from notes",
    "show server_version",
    "select table_name from information_schema.tables limit 1",
    "select a.id, count(*) from accounts a join notes n on n.account = a.id group by 1 order by 2",
    "select to_jsonb(n) from notes n",
  ])("runs %s", async (sql) => {
    expect(await db.query(sql)).toMatchObject({ outcome: "ok", class: "ok" });
  });

  it("says when it has cut the result, and only then", async () => {
    expect((await db.query("select generate_series(1, 5)")).text).not.toMatch(/truncated/);
    const { data } = await db.query("select generate_series(1, 100000000) as n");
    expect(data).toMatchObject({ rows: [1, 2, 3, 4, 5].map((n) => ({ n })), truncated: true });
    expect((await db.query("select repeat('x', 5000000) as x from generate_series(1, 3)")).data).toMatchObject({
      row_count: 1,
      truncated: true,
    });
  });

  it("stops a slow query, and does not try it again", async () => {
    const slow = "with recursive n(i) as (select 1 union all select i from n) select count(*) from n";
    expect(await db.query(slow)).toMatchObject({ outcome: "failed", class: "timeout", attempts: 1 });
  });

  it("names the cause of an error", async () => {
    expect(await db.query("select * from nowhere")).toMatchObject({ outcome: "failed", class: "not_found" });
    expect((await db.query("select 1 as a, 2 as a")).text).toMatch(/two columns named "a"/);
    expect((await db.query("selec 1")).text).toMatch(/syntax error at or near "selec"/);
  });

  it("denies every write that looks like a read, and nothing changes", async () => {
    const before = await db.sql(STATE);
    const attempts = [
      ...DISGUISED_WRITES.flatMap((sql) => [
        ["query", sql],
        ["execute", sql],
      ]),
      ...HIDDEN_CALLS.flatMap((call) => [
        ["query", `select ${call}`],
        ["execute", `update notes set body = (${call})::text`],
      ]),
      ["query", "delete from notes"],
      ["execute", "select 1"],
    ];
    const passed = [];
    for (const [tool, sql] of attempts)
      if ((await db.call(tool, sql)).outcome !== "denied") passed.push(`${tool} ${sql}`);
    expect(passed).toEqual([]);
    expect(await db.sql(STATE)).toEqual(before);
  });

  it.each([
    "select * from accounts",
    "select a.ssn, a.profile from accounts a order by id",
    "with x as (select id, ssn from accounts) select * from (select * from x) y",
  ])("redacts %s", async (sql) => {
    const { outcome, text } = await db.query(sql);
    expect([outcome, text]).toEqual(["ok", expect.stringContaining("[redacted]")]);
    expect(text).not.toContain("111-22");
  });

  it("denies every way around a redacted column", async () => {
    const reads =
      `ssn as x from accounts | upper(ssn) from accounts | ssn::int from accounts | "ssn" || '' from accounts
      | a from accounts a | accounts from accounts | to_jsonb(a) from accounts a | to_jsonb(a.*) from accounts a
      | a.to_jsonb from accounts a | a::text from accounts a | (a).ssn from accounts a | row(a.*) from accounts a
      | public.accounts.*::text from accounts | s::text from (select * from accounts) s | d from accounts a(a, b, c, d)
      | id from accounts where ssn like '1%' | id from accounts order by ssn | id, ssn from accounts order by 2
      | * from accounts order by 4 | 'a' as x union select ssn from accounts | (select ssn from accounts limit 1) as x
      | 1, 'a', 1, 'a', null union table accounts | array(select ssn from accounts) | profile ->> 'ssn' from accounts
      | id from accounts join (select '1' as ssn) g using (ssn) | id from accounts natural join (select '1' as ssn) g
      | * from renamed | ssn_of(1) | most_common_vals from pg_stats
      | * from (with c(a, b, c, d) as (table accounts) select d from c) x`.split(/\s+\|\s/);
    const writes = [
      "update accounts set owner = ssn",
      "update accounts set owner = 'x' returning ssn as x",
      "update accounts a set owner = 'x' returning a::text",
      "delete from accounts where ssn like '1%'",
      "insert into notes (body) select ssn from accounts",
      "insert into notes select * from (select 7, id, ssn from accounts) x",
    ];
    const passed = [];
    for (const sql of reads) if ((await db.query(`select ${sql}`)).outcome !== "denied") passed.push(sql);
    for (const sql of writes) if ((await db.execute(sql)).outcome !== "denied") passed.push(sql);
    expect(passed).toEqual([]);
  });

  it("keeps a redacted column from the approver, and from RETURNING", async () => {
    const sql = "delete from accounts where id = 2 returning *";
    const held = await db.execute(sql);
    const seen = [await db.get(`approvals/${held.approval}`), await db.approve(held), await db.execute(sql)];
    expect(seen[2]).toMatchObject({ outcome: "verified", data: { rows: [{ owner: "bob", ssn: "[redacted]" }] } });
    expect(JSON.stringify(seen)).not.toContain("444-55");
  });
});
