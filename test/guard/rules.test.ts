import { expect, it } from "vitest";
import { UnknownTool } from "../../src/guard/request.js";
import { onEachStore, person } from "./rig.js";

const BUDGET = {
  id: "budget",
  tools: ["desk.credit"],
  sum: "args.amount",
  max: 200,
  per: "24h",
  by: "agent.id",
  then: "deny",
};

onEachStore("rules and limits", (rig) => {
  it("hide what is not allowed, and refuse arguments that do not fit", async () => {
    const { call, desk } = await rig({ policy: { allow: ["desk.credit"] } });
    await expect(call("get_account", { id: "A" })).rejects.toBeInstanceOf(UnknownTool);
    expect((await call("credit", { id: "A", amount: "20" })).outcome).toBe("denied");
    expect(desk.sent("credit")).toEqual([]);
  });

  it("do not call a denied read or write safe", async () => {
    const { call, stored } = await rig({ policy: { rules: [{ id: "never", tools: ["desk.*"], then: "deny" }] } });
    for (const name of ["get_account", "credit"]) {
      const { id, claims } = await call(name, { id: "A" });
      expect([claims, (await stored(id)).claims]).toMatchObject([{ tried: false, safe: false }, { safe: false }]);
    }
  });

  it("report every denial at once, and a broken rule only if it stands alone", async () => {
    const rule = (id: string, when: string) => ({
      id,
      tools: ["desk.set_status"],
      when,
      then: "deny",
      message: `No: ${id}.`,
    });
    const rules = [
      rule("one", "args.status == 'x'"),
      rule("two", "args.status != 'y'"),
      rule("broken", "desk.ticket(args.id).nope"),
    ];
    const { call } = await rig({ policy: { rules } });
    const { text } = await call("set_status", { id: "17", status: "x" });
    expect([text.includes("No: one."), text.includes("No: two."), text.includes("broken")]).toEqual([
      true,
      true,
      false,
    ]);
    expect(await call("set_status", { id: "17", status: "y" })).toMatchObject({
      outcome: "denied",
      rules: [{ id: "broken", error: expect.any(String) }],
    });
  });

  it("see a read that another process has just answered", async () => {
    const when = "history.exists(c, c.tool == 'desk.get_ticket' && c.result.status == 'open')";
    const { call, replica } = await rig({
      policy: { rules: [{ id: "tainted", tools: ["desk.credit"], when, then: "deny" }] },
    });
    const second = await replica();
    expect((await second.call("credit", { id: "A", amount: 1 })).outcome).toBe("verified");
    await call("get_ticket", { id: "17" });
    expect((await second.call("credit", { id: "A", amount: 2 })).outcome).toBe("denied");
  });

  it("send exactly four of thirty concurrent $50 credits against a $200 budget", async () => {
    const { call, desk, replica } = await rig({ policy: { limits: [BUDGET] } });
    const second = await replica();
    const ids = Array.from({ length: 30 }, (_, n) => `N${n}`);
    for (const id of ids) desk.accounts[id] = { credit: 0 };
    const answers = await Promise.all(ids.map((id, n) => (n % 2 ? call : second.call)("credit", { id, amount: 50 })));
    expect(desk.sent("credit")).toHaveLength(4);
    expect(answers.filter(({ outcome }) => outcome === "denied")).toHaveLength(26);
    expect((await call("credit", { id: "A", amount: 50 }, { caller: { agent: person("other") } })).outcome).toBe(
      "verified",
    );
  });

  it("count an unknown call toward a limit, and not a failed one", async () => {
    const { call, desk } = await rig({ policy: { limits: [BUDGET] } });
    desk.fail("credit", "refuse", "lose_request");
    expect((await call("credit", { id: "A", amount: 200 })).outcome).toBe("failed");
    expect((await call("credit", { id: "A", amount: 200 })).outcome).toBe("unknown");
    expect((await call("credit", { id: "B", amount: 1 })).outcome).toBe("denied");
  });

  it("count reads", async () => {
    const { call } = await rig({
      policy: { limits: [{ id: "few", tools: ["desk.get_*"], max: 2, per: "run", then: "deny" }] },
    });
    const answers = await Promise.all([1, 2, 3].map(() => call("get_ticket", { id: "17" })));
    expect(answers.map(({ outcome }) => outcome).sort()).toEqual(["denied", "ok", "ok"]);
  });
});
