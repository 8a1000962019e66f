import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { overHttp, receiptOf } from "../support/clients.js";
import { folder, KEYS, readback, ROOT, serve, write } from "../support/program.js";

const HELPDESK = join(ROOT, "examples/helpdesk");
const ORDER = "ORD-1042";

const budget = (max: number) => ({ id: "budget", tools: "billing.refund", sum: "args.amount", max, per: "24h" });
const POLICY = {
  allow: ["billing.*"],
  rules: [
    { id: "refunds", tools: "billing.refund", then: "auto_approve" },
    { id: "no-such-order", tools: "billing.refund", when: "billing.order(args.order_id) == null", then: "deny" },
  ],
  limits: [budget(3)],
};
const withRule = (rule: object) => ({
  ...POLICY,
  rules: [...POLICY.rules, { id: "new", tools: "billing.refund", ...rule }],
});

describe("readback backtest", () => {
  let dir: string;
  let drafts = 0;

  async function backtest(policy: object, ...flags: string[]) {
    const name = `draft-${drafts++}/policy.yaml`;
    write(dir, { [name]: policy });
    return readback(["backtest", name, ...flags], { cwd: dir });
  }
  const report = async (policy: object, ...flags: string[]) =>
    JSON.parse((await backtest(policy, "--json", ...flags)).stdout);

  beforeAll(async () => {
    const billing = {
      command: process.execPath,
      args: [join(HELPDESK, "server.mjs"), "billing"],
      env: { HELPDESK_DB: join(folder(), "helpdesk.db") },
      adapter: join(HELPDESK, "adapters/billing.yaml"),
    };
    const proxy = await serve({ upstreams: { billing }, policies: ["policy.yaml"] }, { "policy.yaml": POLICY });
    const agent = await overHttp(proxy, KEYS.agent);
    const outcomes = [];
    for (const amount of [1, 2, 3, 4, 1, "5"]) {
      outcomes.push(receiptOf(await agent.call("refund", { order_id: ORDER, amount })).outcome);
    }
    expect(outcomes).toEqual(["verified", "verified", "denied", "denied", "verified", "denied"]);
    await agent.client.close();
    await proxy.kill("SIGTERM");
    dir = proxy.dir;
  });

  it("finds no difference under the same files, and skips a repeat and a call that the schema refused", async () => {
    const { code, stdout } = await readback(["backtest", "--exit-code"], { cwd: dir });
    expect([code, stdout]).toEqual([0, expect.stringContaining("6 calls: 0 would differ, 4 the same, 2 skipped")]);
  });

  it("lists what a new rule would have done, on the stored facts and history", async () => {
    const when = "billing.order(args.order_id).total > 0 && size(history) == 1";
    const { code, stdout } = await backtest(withRule({ when, then: "hold", message: "Second." }), "--exit-code");
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /billing.refund {2}allow \(refunds\) → hold \(new, refunds\) {2}1 call\n {2}call_.*\n {4}Second\./,
    );
  });

  it("adds a raised limit up again, so that only what fits is let through", async () => {
    expect(await report({ ...POLICY, limits: [budget(7)] })).toMatchObject({
      changed: 1,
      groups: [{ was: { action: "deny", rules: ["budget"] }, now: { action: "allow" }, count: 1 }],
    });
  });

  it("gives the share of a call that is now denied to a later one", async () => {
    const { groups } = await report(withRule({ when: "args.amount < 3", then: "deny" }));
    expect(groups).toMatchObject([
      { now: { action: "deny" }, count: 2 },
      { now: { action: "allow" }, count: 1 },
    ]);
  });

  it("says which fact a new rule needs that was not stored", async () => {
    const { undecided, groups } = await report(withRule({ when: 'billing.order("other") == null', then: "hold" }));
    expect(undecided).toBe(2);
    expect(groups[0]).toMatchObject({ needs: ["billing.order"], calls: [{ details: ['billing.order("other")'] }, {}] });
  });

  it("shows a tool that is no longer allowed, and only the calls that are asked for", async () => {
    expect((await report({ allow: [] }, "--examples", "1")).groups).toMatchObject([
      { now: { action: "hidden" }, count: 2, calls: [{}] },
      { now: { action: "hidden" }, count: 2, calls: [{}] },
    ]);
    expect(await report({ allow: [] }, "--agent", "other")).toMatchObject({ calls: 0 });
  });
});
