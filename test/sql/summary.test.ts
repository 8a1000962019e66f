import { expect, it } from "vitest";
import { loadParser } from "../../src/sql/parser.js";
import { summarizeSql } from "../../src/sql/summary.js";

await loadParser();

it.each([
  [
    'select a.id, count(*), lower(b.x)::text from accounts a join Shop."Big" b using (id) group by 1;',
    "select",
    ["accounts", "shop.Big"],
    true,
  ],
  ["with accounts as (select * from accounts), b as (table accounts) select * from b", "select", ["accounts"], true],
  ["select 'delete from t; --' like 'a%', extract(year from now()), 2 between 1 and 3", "select", [], true],
  ["explain select 1", "explain", [], true],
  ["select 1; update accounts set cents = 0", "multiple", ["accounts"], false],
  ["with t as (select 1), gone as (delete from t returning 1) select * from gone", "delete", ["t"], false],
  ["explain analyze update t set a = 1", "update", ["t"], false],
  ["select * into copy from t", "create", ["copy", "t"], false],
  ["select * from t x for update of x", "select", ["t"], false],
  ["select setval('s', 1)", "select", [], false],
  ["select public.lower('a')", "select", [], false],
  ["select (1).anything", "select", [], false],
  ["select p.pg_terminate_backend from unnest('{0}'::int[]) p", "select", [], false],
  ["select 1 === 2", "select", [], false],
  ["select 1 operator(public.+) 2", "select", [], false],
  ["select 1::custom", "select", [], false],
  ["drop table a.b, c", "drop", ["a.b", "c"], false],
  ["truncate t", "truncate", ["t"], false],
  ["do $$ begin end $$", "do", [], false],
  ["set role admin", "set", [], false],
  ["selec 1", "invalid", [], false],
  ["", "invalid", [], false],
])("sums up %j", (text, kind, tables, read_only) => {
  expect(summarizeSql(text)).toEqual({ kind, tables, read_only });
});
