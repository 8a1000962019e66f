// A guarded SQL write against the same statement through DBHub with no guard, and how its cost grows with its rows.
// Usage: READBACK_TEST_POSTGRES=<url> tsx bench/sql.ts [one-row writes] [rows of the larger statement]
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { PROGRAM, ROOT } from "../scripts/local.js";
import { type Contender, start, stop } from "./contenders.js";
import { KEYS } from "./files.js";

const [WRITES = 200, ROWS = 10_000] = process.argv.slice(2).map(Number);
const ROUNDS = 3;
const SERVER = process.env.READBACK_TEST_POSTGRES;
if (!SERVER) throw new Error("Set READBACK_TEST_POSTGRES to a server on which a database may be created.");

async function run(url: string, text: string): Promise<void> {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(text).finally(() => client.end());
}

function startGuarded(url: string): Promise<Contender> {
  return start("Readback", (port, dir) => {
    const rules = [
      { id: "frozen", tools: ["shop.execute"], when: "changes.exists(c, c.before.frozen)", then: "deny" },
      { id: "plain", tools: ["shop.execute"], when: "size(side_effects) == 0", then: "auto_approve" },
    ];
    const config = {
      listen: `127.0.0.1:${port}`,
      identities: { agent: { key: KEYS.agent, roles: ["agent"] } },
      upstreams: { shop: { sql: url, tools: true } },
      policies: ["policy.yaml"],
    };
    writeFileSync(join(dir, "policy.yaml"), JSON.stringify({ allow: ["shop.*"], rules }));
    writeFileSync(join(dir, "readback.yaml"), JSON.stringify(config));
    return [PROGRAM, "serve", `--config=${join(dir, "readback.yaml")}`];
  });
}

function startDbhub(url: string): Promise<Contender> {
  return start("DBHub", (port) => [
    `--import=${join(ROOT, "bench/loopback.mjs")}`,
    join(ROOT, "node_modules/@bytebase/dbhub/dist/index.js"),
    "--transport=http",
    `--port=${port}`,
    `--dsn=${url}`,
  ]);
}

async function timed(work: () => Promise<void>): Promise<number> {
  const startMs = performance.now();
  await work();
  return performance.now() - startMs;
}

const median = (times: number[]): number => times.toSorted((a, b) => a - b)[times.length >> 1] ?? NaN;

const name = `readback_${randomUUID().replaceAll("-", "")}`;
const url = Object.assign(new URL(SERVER), { pathname: `/${name}` }).href;
await run(SERVER, `create database ${name}`);
try {
  await run(
    url,
    `create table accounts (id int primary key, owner text, cents bigint, frozen bool default false);
    insert into accounts select i, 'owner ' || i, 0 from generate_series(1, ${ROWS * (ROUNDS + 2) + 4 * WRITES}) i; analyze`,
  );
  const [guarded, dbhub] = [await startGuarded(url), await startDbhub(url)];
  let nextId = 1;
  const update = (rows: number): object => ({
    sql: `update accounts set cents = 7 where id between ${nextId} and ${(nextId += rows) - 1}`,
  });
  const guardedWrite = (rows: number) => timed(() => guarded.session.call("execute", update(rows), '"verified"'));

  const [ours, theirs, small, large] = [[], [], [], []] as [number[], number[], number[], number[]];
  // They take turns, so that both meet the same machine. The first half warms them up.
  for (let write = 0; write < 2 * WRITES; write++) {
    ours.push(await guardedWrite(1));
    theirs.push(await timed(() => dbhub.session.call("execute_sql", update(1), 'success\\": true')));
  }
  for (let round = 0; round < ROUNDS; round++) {
    small.push(await guardedWrite(ROWS / 10));
    large.push(await guardedWrite(ROWS));
  }
  const compare = (what: string, ms: number, other: string, otherMs: number, target: number): void =>
    console.log(
      `${what}: ${ms.toFixed(1)} ms; ${other}: ${otherMs.toFixed(1)} ms; ${(ms / otherMs).toFixed(1)} times (target: at most ${target})`,
    );
  compare("one row, guarded", median(ours.slice(WRITES)), "through DBHub", median(theirs.slice(WRITES)), 5);
  compare(`${ROWS} rows`, median(large), `${ROWS / 10} rows`, median(small), 15);
  await Promise.all([stop(guarded), stop(dbhub)]);
} finally {
  await run(SERVER, `drop database ${name} with (force)`);
}
