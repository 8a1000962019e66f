import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { approvedRun } from "../adapters/servers.js";
import { overHttp, receiptOf } from "../support/clients.js";
import { lacksPostgres } from "../support/needs.js";
import { freshDatabase, query } from "../support/postgres.js";
import { folder, KEYS, readback, ROOT, serve, write } from "../support/program.js";
import { shop } from "./rig.js";

const SCHEMA = "create table accounts (id int primary key, cents int); insert into accounts values (1, 100), (2, 100)";

it("warns of a pattern matched against SQL, with no database", async () => {
  const rule = (id: string, when: string) => ({ id, tools: ["shop.execute"], when, then: "deny" });
  const cwd = folder({
    "readback.yaml": { upstreams: { shop: { sql: "${SHOP_URL}", tools: true } }, policies: ["policy.yaml"] },
    "policy.yaml": {
      allow: ["shop.*"],
      rules: [
        rule("text", 'args.sql.lower().matches("^delete")'),
        rule("parsed", 'sql(args.sql).kind.startsWith("del")'),
      ],
    },
  });
  const { code, stdout } = await readback(["check", "--offline"], { cwd });
  expect([code, stdout.match(/pattern against SQL/g)?.length]).toEqual([0, 1]);
});

describe.skipIf(lacksPostgres())("with a database", () => {
  it("drafts files from a URL, which pass their tests with no database", async () => {
    const [cwd, url] = [folder(), await freshDatabase()];
    expect(await readback(["init", "--name", "shop", "--", url], { cwd })).toMatchObject({ code: 0 });
    expect(readFileSync(join(cwd, "readback.yaml"), "utf8")).not.toContain("postgres://");
    expect(await readback(["check"], { cwd, env: { SHOP_URL: url } })).toMatchObject({ code: 0 });
    expect(await readback(["test", "--min-coverage", "100"], { cwd })).toMatchObject({ code: 0 });
  });

  it("explains and backtests a write on its stored rows", async () => {
    const db = await shop(SCHEMA);
    const { id } = await db.execute("update accounts set cents = 0");
    await db.proxy.kill("SIGTERM");
    const cwd = db.proxy.dir;
    const rule = {
      id: "emptied",
      tools: ["shop.execute"],
      when: "changes.exists(c, c.after.cents == 0)",
      then: "deny",
    };
    write(cwd, { "policy.yaml": { allow: ["shop.*"], rules: [rule] } });
    const json = async (...args: string[]) => JSON.parse((await readback([...args, "--json"], { cwd })).stdout);
    const saved = await json("explain", id, "--current", "--offline", "--save", "policy.test.yaml");
    expect(saved).toMatchObject({ verdict: "deny" });
    expect(await json("test")).toMatchObject({ passed: 1, failed: 0 });
    expect(JSON.stringify(await json("backtest"))).toContain("emptied");
  });

  it("guards the real DBHub with the shipped adapter and starter", async () => {
    const url = await freshDatabase();
    await query(url, SCHEMA);
    const args = [join(ROOT, "node_modules/@bytebase/dbhub/dist/index.js"), "--transport", "stdio"];
    const dbhub = { command: process.execPath, args, env: { DSN: url }, adapter: "dbhub" };
    const proxy = await serve({ upstreams: { dbhub }, policies: "dbhub" });
    expect((await readback(["check"], { cwd: proxy.dir })).stdout).toContain("No problems.");
    const agent = await overHttp(proxy, KEYS.other);
    const outcomeOf = async (sql: string) => receiptOf(await agent.call("execute_sql", { sql })).outcome;
    expect([
      await outcomeOf("select * from accounts"),
      await outcomeOf("select 1; update accounts set cents = 0"),
      await outcomeOf("with gone as (delete from accounts returning 1) select * from gone"),
      await (await approvedRun(proxy)).call("execute_sql", { sql: "update accounts set cents = 5 where id = 2" }),
    ]).toEqual(["ok", "denied", "held", "unverified after approval"]);
    expect(await query(url, "select cents from accounts order by id")).toEqual([{ cents: 100 }, { cents: 5 }]);
  });
});
