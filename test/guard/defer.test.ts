import { expect, it, vi } from "vitest";
import { getRun } from "../../src/store/queries.js";
import { onEachStore, person } from "./rig.js";
import { undoable } from "./undoable.js";

const later = { id: "later", tools: ["desk.credit", "desk.send_email"], then: "defer" };
const policy = { rules: [later] };
const onHold = { end_state: [{ require: "desk.ticket('17').status == 'hold'" }] };

onEachStore("deferring", (rig) => {
  it("sends each deferred call once, in order, when the end state has passed", async () => {
    const { desk, run, stored, replica } = await rig({ policy });
    const task = await run(onHold);
    const credit = await task.call("credit", { id: "A", amount: 5 });
    expect(credit).toMatchObject({ outcome: "deferred", text: expect.stringMatching(/has not happened yet/) });
    expect(credit.result.isError).toBeFalsy();
    expect(await task.call("credit", { id: "A", amount: 5 })).toMatchObject({
      outcome: "deferred",
      repeat_of: credit.id,
    });
    await task.call("credit", { id: "A", amount: 7 });
    await task.call("update_ticket", { id: "17", status: "hold" });
    expect(desk.sent("credit")).toEqual([]);
    const other = await replica();
    const verdicts = await Promise.all([task.finish(), other.guard.finishRun(task.id)]);
    expect(verdicts.map(({ passed }) => passed)).toEqual([true, true]);
    expect(desk.sent("credit").map(({ amount }) => amount)).toEqual([5, 7]);
    expect((await stored(credit.id)).outcome).toBe("verified");
  });

  it("drops them if the run fails, expires or is undone, and denies one outside a run", async () => {
    const { desk, guard, run, call, stored } = await rig({ policy });
    const [failing, expiring, undone] = [await run(onHold), await run({ expire: "2s" }), await run()];
    const calls = [];
    for (const task of [expiring, failing, undone]) calls.push(await task.call("credit", { id: "A", amount: 5 }));
    expect(calls.map(({ outcome, repeat_of }) => [outcome, repeat_of])).toEqual(Array(3).fill(["deferred", undefined]));
    expect((await call("credit", { id: "A", amount: 5 })).outcome).toBe("denied");
    await guard.undoRun(undone.id, person("first"));
    await vi.waitFor(async () => expect((await getRun(guard.store.db, expiring.id))?.verdict).toBeDefined(), 10_000);
    for (const task of [failing, expiring, undone]) expect((await task.finish()).passed).toBe(false);
    for (const { id } of calls) expect((await stored(id)).outcome).toBe("rejected");
    expect(desk.sent("credit")).toEqual([]);
  });

  it("sends a write once when two runs that pass have both deferred it", async () => {
    const { desk, run } = await rig({ policy });
    const tasks = [await run(), await run()];
    for (const task of tasks) await task.call("credit", { id: "A", amount: 5 });
    expect((await Promise.all(tasks.map((task) => task.finish()))).map(({ passed }) => passed)).toEqual([true, true]);
    expect(desk.accounts.A.credit).toBe(5);
  });

  it("knows the repeat of a deferred call, though an identical one failed while it waited", async () => {
    const { desk, run } = await rig({ policy: { rules: [{ ...later, when: "run.subject.late" }] } });
    const [task, other] = [await run({ subject: { late: true } }), await run({ subject: { late: false } })];
    const { id } = await task.call("credit", { id: "A", amount: 5 });
    desk.fail("credit", "refuse");
    expect((await other.call("credit", { id: "A", amount: 5 })).outcome).toBe("failed");
    await task.finish();
    expect(await other.call("credit", { id: "A", amount: 5 })).toMatchObject({ outcome: "verified", repeat_of: id });
    expect(desk.accounts.A.credit).toBe(5);
  });

  it("checks the rules again, stops at one that does not succeed, and then undoes the run", async () => {
    const frozen = { id: "frozen", tools: "desk.credit", then: "deny" };
    const rules = [later, { ...frozen, when: "args.id == 'A' && desk.ticket('17').status == 'hold'" }];
    const { desk, run } = await rig({ adapter: undoable(), policy: { rules } });
    const task = await run({ on_failure: "undo" });
    for (const [id, amount] of [
      ["B", 1],
      ["A", 2],
      ["B", 3],
    ])
      await task.call("credit", { id, amount });
    await task.call("update_ticket", { id: "17", status: "hold" });
    expect(await task.finish()).toMatchObject({ passed: false, findings: [{ kind: "deferred" }] });
    expect(desk.sent("credit").map(({ amount }) => amount)).toEqual([1, -1]);
    expect(desk.tickets[17].status).toBe("open");
  });

  it("counts deferred calls against limits once", async () => {
    const limits = [{ id: "two", tools: "desk.credit", max: 2, per: "1h" }];
    const { desk, run } = await rig({ policy: { ...policy, limits } });
    const task = await run();
    const outcomes = [];
    for (const amount of [1, 2, 3, 2]) outcomes.push((await task.call("credit", { id: "A", amount })).outcome);
    expect(outcomes).toEqual(["deferred", "deferred", "denied", "deferred"]);
    expect([(await task.finish()).passed, desk.accounts.A.credit]).toEqual([true, 3]);
  });

  it("asks for a hold at once, and lets the run wait for the decision", async () => {
    const { desk, guard, run, approve } = await rig({ policy });
    const task = await run();
    const held = await task.call("send_email", { to: "a@example.com" });
    expect(held.outcome).toBe("held");
    expect(await guard.finishRunAfterHolds(task.id)).toBeUndefined();
    expect(await guard.callerForToken(task.token)).toBeUndefined();
    await approve(held.approval);
    await vi.waitFor(async () => expect((await getRun(guard.store.db, task.id))?.verdict?.passed).toBe(true), 10_000);
    expect(desk.sent("send_email")).toHaveLength(1);
  });

  it("does not send an approved call for a run that fails, nor pass a run whose awaited hold expires", async () => {
    const { desk, guard, run, approve, stored } = await rig({
      policy,
      config: { approvals: { wait: "0s", expire: "2s" } },
    });
    const [failing, waiting] = [await run(onHold), await run()];
    const held = await failing.call("send_email", { to: "a@example.com" });
    await approve(held.approval);
    await waiting.call("delete_ticket", { id: "18" });
    await guard.finishRunAfterHolds(waiting.id);
    await vi.waitFor(async () => expect((await stored(held.id)).state).toBe("deferred"), 10_000);
    expect((await failing.call("send_email", { to: "a@example.com" })).outcome).toBe("deferred");
    expect((await failing.finish()).passed).toBe(false);
    await vi.waitFor(async () => expect((await guard.finishRunAfterHolds(waiting.id))?.passed).toBe(false), 10_000);
    expect(desk.sent("send_email")).toEqual([]);
  });
});
