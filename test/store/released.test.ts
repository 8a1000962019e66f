import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { helpdesk } from "../api/helpdesk.js";
import { overHttp, receiptOf } from "../support/clients.js";
import { lacksPostgres } from "../support/needs.js";
import { freshDatabase } from "../support/postgres.js";
import { eventually, folder, IDENTITIES, KEYS, readback, serve } from "../support/program.js";

const RELEASED = join(import.meta.dirname, "released");
const formats = readdirSync(RELEASED).flatMap((file) => /^(.*)\.sqlite$/.exec(file)?.[1] ?? []);

describe.each(formats)("a store of %s", (format) => {
  const { frozenAtMs, url, shown } = JSON.parse(readFileSync(join(RELEASED, `${format}.json`), "utf8"));

  async function opened(movedTo?: string) {
    const backend = helpdesk();
    const identities = { first: IDENTITIES.first, "support-bot": { key: KEYS.agent, roles: ["agent", "support"] } };
    const config = { ...backend.config, identities, public_url: url };
    const cwd = folder({ "readback.yaml": config });
    copyFileSync(join(RELEASED, `${format}.sqlite`), join(cwd, "readback.db"));
    const verified = await readback(["audit", "verify", "--json"], { cwd });
    expect(JSON.parse(verified.stdout)).toMatchObject({ ok: true, first: 1, signed_through: expect.any(Number) });
    if (movedTo) expect((await readback(["store", "copy", movedTo], { cwd })).code).toBe(0);

    // The proxy starts at the moment of freezing, so that nothing has expired.
    const thaw = `--import=data:text/javascript,const{now}=Date;Date.now=()=>now()-${Date.now() - frozenAtMs}`;
    const proxy = await serve({ ...config, store: movedTo ?? join(cwd, "readback.db") }, {}, [thaw]);
    return { proxy, backend };
  }

  it("shows all that it held, knows its repeats, and acts on its pending hold once approved", async () => {
    const { proxy, backend } = await opened();
    for (const [name, page] of Object.entries(shown)) {
      expect((await proxy.api(KEYS.first, "GET", `/v1/${name}`)).body).toMatchObject(page as object);
    }
    const agent = await overHttp(proxy);
    const again = receiptOf(await agent.call("refund", { order_id: "ORD-1045", amount: 12 }));
    // This backend is new, so the repeat finds its refund gone.
    expect(again).toMatchObject({ outcome: "mismatch", repeat_of: expect.any(String) });
    expect(backend.refunds(12)).toEqual([]);
    const found = (await proxy.api(KEYS.first, "GET", "/v1/calls?q=ORD-1045")).body.items;
    expect(found).toContainEqual(expect.objectContaining({ args: { order_id: "ORD-1045", amount: 12 } }));

    const pending = shown.approvals.items.find(({ status }: { status: string }) => status === "pending");
    await proxy.api(KEYS.first, "POST", `/v1/approvals/${pending.id}/decision`, { decision: "approve" });
    if (format === "format-1") {
      await eventually(() => backend.refunds(240).length === 1);
      return;
    }
    // Later formats bind a hold to its server, and this backend is another.
    const approval = async () => (await proxy.api(KEYS.first, "GET", `/v1/approvals/${pending.id}`)).body;
    await eventually(async () => (await approval()).status === "stale");
    expect(backend.refunds(240)).toEqual([]);
  });

  it.skipIf(lacksPostgres())("moves to PostgreSQL with its calls", async () => {
    const { proxy } = await opened(await freshDatabase());
    const { items } = (await proxy.api(KEYS.first, "GET", "/v1/calls?outcome=verified")).body;
    expect(items).toMatchObject(shown.calls.items.filter(({ outcome }: { outcome: string }) => outcome === "verified"));
  });
});
