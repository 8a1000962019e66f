import { randomUUID } from "node:crypto";
import { beforeAll, describe, expect, it } from "vitest";
import { html } from "../../src/console/html.js";
import { rowTable } from "../../src/console/parts/row-table.js";
import { fullMessage } from "../../src/notifications/slack-message.js";
import { lacksPostgres, POSTGRES_URL } from "../support/needs.js";
import { freshDatabase, query } from "../support/postgres.js";
import { cleanUp } from "../support/program.js";
import { type Shop, shop } from "./rig.js";

describe.skipIf(lacksPostgres())("a role with column grants, and a store on PostgreSQL", () => {
  let db: Shop;
  beforeAll(async () => {
    const role = `agent_${randomUUID().replaceAll("-", "")}`;
    await query(POSTGRES_URL!, `create role ${role}`);
    cleanUp(() => query(POSTGRES_URL!, `drop role ${role}`));
    const schema = `create table accounts (id int primary key, note text, ssn text);
      insert into accounts select i, 'old', '111-22-3333' from generate_series(1, 300) i;
      grant select (id, note), update (note) on accounts to ${role}`;
    db = await shop(schema, {}, {}, { role, config: { store: await freshDatabase() } });
  });

  it("shows the rows in the console and in Slack, without the column that it may not read", async () => {
    const held = await db.execute("update accounts set note = '<b>new</b>'");
    const approval = await db.get(`approvals/${held.approval}`);
    const { markup } = html`${rowTable(approval.rows, approval.previews)}`;
    expect(markup).toMatch(
      /300 rows of public.accounts, of which the first 200[^]*<table[^]*id=1[^]*old[^]*&lt;b&gt;new/,
    );
    const slack = JSON.stringify(fullMessage({ type: "approval.requested", data: approval } as never, "approvers"));
    expect(slack).toMatch(/300 rows.*Before \| After.*update id=1 +\| note +\| \\"old\\"/);

    const done = await db.approve(held);
    expect([done.outcome, done.evidence.length]).toEqual(["verified", 300]);
    expect(JSON.stringify([approval, done])).not.toContain("ssn");
  });

  it("passes on what PostgreSQL forbids", async () => {
    expect(await db.query("select ssn from accounts")).toMatchObject({ outcome: "failed", class: "unauthorized" });
    expect(await db.execute("delete from accounts")).toMatchObject({ outcome: "failed", class: "unauthorized" });
  });
});
