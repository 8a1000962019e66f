import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { Admission } from "../../src/guard/lifecycle/admission.js";
import { getRun } from "../../src/store/queries.js";
import { Breaker } from "../../src/upstream/breaker.js";
import { manualClock } from "../notifications/rig.js";
import { eventually } from "../support/program.js";
import { onEachStore, person } from "./rig.js";

describe("admission", () => {
  const request = (record: string, untilMs: number) => ({ upstream: "desk", record, untilMs });

  it("refuses at once the writes that the queue would keep from finishing, and says when to try again", async () => {
    const clock = manualClock();
    const admission = new Admission(clock, 10_000);
    const until = clock.now() + 10_000;
    admission.observe("desk", "desk.credit", 2000);
    const settled: unknown[] = [];
    for (let n = 0; n < 1000; n++) void admission.enter(request(`r${n}`, until)).then((entry) => settled.push(entry));
    await sleep(0);
    const shed = settled.filter((entry) => "retryAfterMs" in (entry as object));
    expect(settled.length - shed.length).toBe(64);
    expect(1000 - settled.length).toBe(3 * 64 - 1);
    expect(shed[0]).toEqual({ retryAfterMs: 7000 });
  });

  it("lets a write to another record pass a crowd that waits for one", async () => {
    const clock = manualClock();
    const admission = new Admission(clock, 60_000);
    for (let n = 0; n < 200; n++) await admission.enter(request("hot", clock.now() + 60_000));
    expect(await admission.enter(request("other", clock.now() + 60_000))).toHaveProperty("release");
  });
});

it("keeps a failing tool's breaker open while other tools work, and probes a write ever more rarely", () => {
  const breaker = new Breaker();
  for (let n = 0; n < 20; n++) {
    breaker.alive("get_account");
    breaker.failed("credit", 0, true);
  }
  breaker.alive("get_account");
  expect([breaker.admit("credit", 100), breaker.admit("get_account", 100)]).toEqual([400, 0]);
  expect([breaker.admit("credit", 40_000), breaker.admit("credit", 40_001)]).toEqual([0, 9999]);
  breaker.alive("credit");
  expect(breaker.admit("credit", 40_002)).toBe(0);
});

onEachStore("an outage of writes", (rig) => {
  it("stops at the breaker, is told by its count, and is resolved at once", async () => {
    const channels = { hook: { webhook: "http://127.0.0.1:1/", secret: `whsec_${"a".repeat(32)}` } };
    const { call, desk, guard, incidents } = await rig({ config: { channels } });
    for (let n = 0; n < 25; n++) desk.accounts[`k${n}`] = { credit: 0 };
    desk.fail("credit", ...Array(25).fill("503"));
    const outcomes = [];
    for (let n = 0; n < 21; n++) outcomes.push((await call("credit", { id: `k${n}`, amount: 1 })).outcome);
    expect(outcomes.slice(0, 20)).toEqual(Array(20).fill("unknown"));
    expect(guard.upstreams.get("desk")!.health().up).toBe(false);

    const open = await incidents();
    const queued = async (type: string) =>
      (await guard.store.db.selectFrom("outbox").select("doc").orderBy("seq").execute())
        .map(({ doc }) => JSON.parse(doc).event)
        .filter((event) => event.type === type);
    const told = await queued("incident.opened");
    expect(told.length).toBeLessThanOrEqual(3);
    expect(told.at(-1).data.summary).toContain(`has opened ${open.length} incidents`);

    const ids = open.map(({ id }) => id);
    const result = await guard.resolveMany([...ids, "inc_none"], person("first"), "not_applied");
    expect([result.resolved.length, result.refused.map(({ id }) => id)]).toEqual([ids.length, ["inc_none"]]);
    expect((await queued("incident.resolved")).length).toBeLessThanOrEqual(2);
    expect(await guard.store.db.selectFrom("locks").selectAll().execute()).toEqual([]);
  });
});

onEachStore("an implicit run that expires while in use", (rig) => {
  it("hands its pending hold and its recent history to a successor", async () => {
    const when = 'history.exists(h, h.tool == "desk.get_ticket")';
    const policy = { rules: [{ id: "not-after-reading", tools: ["desk.credit"], when, then: "deny" }] };
    const { call, guard, approve, approval, stored, desk } = await rig({ policy, config: { runs: { expire: "3s" } } });
    const held = await call("delete_ticket", { id: "18" });
    await sleep(2000);
    await call("get_ticket", { id: "17" });
    const ended = await eventually(async () => {
      const run = await getRun(guard.store.db, held.run);
      return run?.verdict && run;
    });
    expect(ended.verdict!.passed).toBe(true);
    expect(await call("credit", { id: "A", amount: 1 })).toMatchObject({ outcome: "denied", run: ended.next });
    expect(await approval(held.approval)).toMatchObject({ status: "pending", run: ended.next });

    await approve(held.approval);
    await eventually(async () => (await stored(held.id)).outcome === "verified");
    expect(desk.tickets[18]).toBeUndefined();
    await eventually(async () => (await call("credit", { id: "A", amount: 1 })).outcome === "verified");
  });
});
