# yaml-language-server: $schema=../schemas/tests.json
adapters: { dbhub: dbhub }
call: dbhub.execute_sql

cases:
  - { name: a read passes, args: { sql: "select count(*) from accounts" }, expect: allow }
  - { name: a write is held, args: { sql: "update accounts set cents = 0" }, expect: hold }
  - name: a write inside a read is held
    args: { sql: "with gone as (delete from accounts returning 1) select * from gone" }
    expect: hold
  - { name: an unknown function is held, args: { sql: "select setval('ids', 1)" }, expect: hold }
  - name: a second statement is denied
    args: { sql: "select 1; update accounts set cents = 0" }
    expect: deny
    rules: one-statement
  - { name: the schema cannot be changed, args: { sql: "drop table accounts" }, expect: deny, rules: rows-only }
