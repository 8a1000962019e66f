import { expect, it } from "vitest";
import { start } from "./rig.js";

const rule = (then: string, mode?: string) => ({ id: then, tools: ["desk.credit"], then, mode });

it("sends a call at once that only a shadow rule would defer", async () => {
  const { call, run } = await start("./readback.db", { policy: { rules: [rule("defer", "shadow")] } });
  const sent = { outcome: "verified", rules: [{ id: "defer", mode: "shadow" }] };
  expect(await call("credit", { id: "A", amount: 1 })).toMatchObject(sent);
  expect(await (await run()).call("credit", { id: "B", amount: 1 })).toMatchObject(sent);
});

it("denies a deferral outside a run, whatever a shadow rule says", async () => {
  const { call } = await start("./readback.db", { policy: { rules: [rule("defer"), rule("deny", "shadow")] } });
  expect((await call("credit", { id: "A", amount: 1 })).outcome).toBe("denied");
});

it("keeps a shadow copy of a policy from spending the original's budget", async () => {
  const limits = [{ id: "daily", tools: ["desk.credit"], max: 2, per: "1d", then: "deny" }];
  const { call } = await start("./readback.db", {
    policy: { limits },
    config: { policies: ["policy.yaml", "next"] },
    files: { "next/policy.yaml": { mode: "shadow", limits } },
  });
  const outcomes = [];
  for (const amount of [1, 2, 3]) outcomes.push((await call("credit", { id: "A", amount })).outcome);
  expect(outcomes).toEqual(["verified", "verified", "denied"]);
});
