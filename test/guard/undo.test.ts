import { expect, it, vi } from "vitest";
import { onEachStore, person } from "./rig.js";
import { undoable } from "./undoable.js";

const adapter = undoable();
const first = person("first");
const refusal = (undo: Promise<unknown>) => undo.then(() => expect.unreachable()).catch((error) => error.refused);

onEachStore("undoing a call", (rig) => {
  it("restores the write's own fields, keeps another's change to the rest, and links the two calls", async () => {
    const { desk, guard, call, stored } = await rig({ adapter });
    const write = await call("update_ticket", { id: "17", status: "solved" });
    desk.tickets[17].priority = "urgent";
    expect(await guard.previewCallUndo(write.id)).toMatchObject({
      sends: { tool: "desk.update_ticket" },
      previews: [{ change: "update", now: { status: "solved" }, becomes: { status: "open" } }],
    });
    const undo = await guard.undoCall(write.id, first);
    expect(undo).toMatchObject({ outcome: "verified", undoOf: write.id, askedBy: "first" });
    expect(desk.tickets[17]).toMatchObject({ status: "open", priority: "urgent" });
    expect((await stored(write.id)).undoneBy).toBe(undo.id);
    expect((await refusal(guard.undoCall(write.id, first))).why).toMatch(/undone already/);
    expect((await refusal(guard.undoCall(undo.id, first))).why).toMatch(/undo itself/);
  });

  it("refuses, with the difference, once a written field or a created record has changed", async () => {
    const { desk, guard, call } = await rig({ adapter, policy: { redact: [{ tools: "desk.*", fields: "ssn" }] } });
    const update = await call("update_ticket", { id: "17", status: "solved" });
    const create = await call("create_ticket", { customer: "C2", subject: "Late" });
    desk.tickets[17].status = "hold";
    Object.values(desk.tickets).at(-1)!.ssn = "219-09-9999";
    expect((await refusal(guard.undoCall(update.id, first))).findings).toMatchObject([
      { path: "status", expected: "solved", actual: "hold" },
    ]);
    const changed = await refusal(guard.undoCall(create.id, first));
    expect(changed.findings).toHaveLength(1);
    expect(JSON.stringify(changed)).not.toMatch(/219-09|078-05/);
    expect([desk.sent("update_ticket").length, desk.sent("delete_ticket").length]).toEqual([1, 0]);
  });

  it("compares again under the lock", async () => {
    const { desk, guard, call } = await rig({ adapter });
    const write = await call("update_ticket", { id: "17", status: "solved" });
    desk.fail("get_ticket", undefined, undefined, () => (desk.tickets[17].status = "hold"));
    expect((await refusal(guard.undoCall(write.id, first))).findings).toMatchObject([{ actual: "hold" }]);
    expect(desk.tickets[17].status).toBe("hold");
  });

  it("sends one undo however many ask, reads back a lost reply, and takes the same write as new afterwards", async () => {
    const { desk, guard, call, replica } = await rig({ adapter });
    const other = await replica();
    const write = await call("credit", { id: "A", amount: 5 });
    desk.fail("credit", "lose_reply");
    const asked = await Promise.allSettled([guard, other.guard, guard].map((each) => each.undoCall(write.id, first)));
    expect(asked.flatMap((each) => (each.status === "fulfilled" ? each.value.outcome : []))).toEqual(["verified"]);
    expect(desk.accounts.A.credit).toBe(0);
    expect((await call("credit", { id: "A", amount: 5 })).repeat_of).toBeUndefined();
    expect(desk.accounts.A.credit).toBe(5);
  });

  it("refuses a repeat, a write in doubt, a write with no undo, and the write's own agent", async () => {
    const { desk, guard, call } = await rig({ adapter });
    const write = await call("credit", { id: "A", amount: 5 });
    const repeat = await call("credit", { id: "A", amount: 5 });
    desk.fail("credit", "lose_request");
    const doubtful = await call("credit", { id: "B", amount: 5 });
    const plain = await call("set_status", { id: "18", status: "hold" });
    const whys = [];
    for (const { id } of [repeat, doubtful, plain]) whys.push((await refusal(guard.undoCall(id, first))).why);
    expect(whys).toEqual([/repeat/, /in doubt/, /no "undo"/].map((text) => expect.stringMatching(text)));
    await expect(guard.undoCall(write.id, { id: "agent", roles: ["approver"] })).rejects.toThrow(/own call/);
  });

  it("is not verified if the undo restores less than the write changed, or is dropped", async () => {
    const partial = { undo: { tool: "update_ticket", args: { id: "${args.id}", status: "${before.status}" } } };
    const { desk, guard, call, incidents } = await rig({ adapter: undoable({ update_ticket: partial }) });
    const both = await call("update_ticket", { id: "17", status: "solved", priority: "high" });
    expect(await guard.undoCall(both.id, first)).toMatchObject({
      outcome: "mismatch",
      findings: [{ path: "priority", expected: "low", actual: "high" }],
    });
    const one = await call("update_ticket", { id: "18", status: "solved" });
    desk.fail("update_ticket", "drop_write");
    expect((await guard.undoCall(one.id, first)).outcome).toBe("mismatch");
    expect(await incidents()).toHaveLength(2);
  });

  it("undoes a mismatch and clears its incident, unless a later read found another value", async () => {
    const { desk, guard, run, incidents } = await rig({ adapter });
    const task = await run();
    const wrong = [];
    for (const id of ["17", "18"]) {
      desk.fail("get_ticket", undefined, () => (desk.tickets[id].status = "closed"));
      wrong.push(await task.call("update_ticket", { id, status: "solved" }));
    }
    desk.tickets[18].status = "hold";
    await task.finish();
    expect((await guard.undoCall(wrong[0].id, first)).outcome).toBe("verified");
    await refusal(guard.undoCall(wrong[1].id, first));
    expect([desk.tickets[17].status, desk.tickets[18].status]).toEqual(["open", "hold"]);
    expect((await incidents()).flatMap(({ call }) => call ?? [])).toEqual([wrong[1].id]);
  });

  it("is bound by deny rules and quorums, and not by the agent's allow or limits", async () => {
    const policy = {
      allow: ["desk.create_ticket", "desk.update_ticket", "desk.credit"],
      rules: [
        { id: "no-reopening", tools: "desk.update_ticket", when: 'args.status == "open"', then: "deny" },
        { id: "two", tools: "desk.credit", when: "args.amount < 0", then: "hold", quorum: 2 },
      ],
      limits: [{ id: "none", tools: "desk.delete_ticket", max: 0, per: "run" }],
    };
    const { desk, guard, call, approve } = await rig({ adapter, policy });
    const undo = async (name: string, args: object) => guard.undoCall((await call(name, args)).id, first);
    expect((await undo("create_ticket", { customer: "C2", subject: "Late" })).outcome).toBe("verified");
    expect((await undo("update_ticket", { id: "17", status: "solved" })).outcome).toBe("denied");
    const held = await undo("credit", { id: "A", amount: 5 });
    await expect(approve(held.approval)).rejects.toThrow(/already/);
    await approve(held.approval, "second");
    await vi.waitFor(() => expect(desk.accounts.A.credit).toBe(0), 10_000);
  });
});

onEachStore("undoing a run", (rig) => {
  it("goes newest first, and says what was not restored and why", async () => {
    const { desk, guard, run } = await rig({ adapter });
    const task = await run();
    const create = await task.call("create_ticket", { customer: "C2", subject: "Late" });
    const id = Object.keys(desk.tickets).at(-1);
    const hold = await task.call("update_ticket", { id, status: "hold" });
    const solve = await task.call("update_ticket", { id, status: "solved" });
    const plain = await task.call("set_status", { id: "18", status: "hold" });
    await task.call("update_ticket", { id: "17", status: "open" });
    await task.finish();
    expect((await guard.previewRunUndo(task.id)).map(({ sends }) => Boolean(sends))).toEqual([false, true, true, true]);
    const report = await guard.undoRun(task.id, first);
    expect(report.restored.map(({ call }) => call)).toEqual([solve.id, hold.id, create.id]);
    expect(report.not_restored).toMatchObject([{ call: plain.id, why: expect.stringMatching(/no "undo"/) }]);
    expect(Object.keys(desk.tickets)).toEqual(["17", "18"]);
    expect(await guard.undoRun(task.id, first)).toEqual(report);
  });

  it("undoes a failed run by itself, and holds an irreversible undo for a person", async () => {
    const { desk, run, approve, stored } = await rig({ adapter });
    const task = await run({ on_failure: "undo", end_state: [{ require: "desk.ticket('18').status == 'hold'" }] });
    await task.call("update_ticket", { id: "17", status: "solved" });
    await task.call("create_ticket", { customer: "C2", subject: "Late" });
    const { undo, statement } = await task.finish();
    expect(undo).toMatchObject({ restored: [{ tool: "desk.update_ticket" }], not_restored: [{ outcome: "held" }] });
    expect(statement).toMatch(/taken back: update ticket/);
    expect(desk.tickets[17].status).toBe("open");
    await approve((await stored(undo!.not_restored[0].undo!)).approval);
    await vi.waitFor(() => expect(Object.keys(desk.tickets)).toEqual(["17", "18"]), 10_000);
  });

  it("leaves alone a run that passed, or that failed only because a record could not be read", async () => {
    const { desk, run } = await rig({ adapter });
    const terms = { on_failure: "undo", end_state: [{ require: "desk.account('A').credit == 0" }] };
    for (const [id, passed] of [
      ["17", true],
      ["18", false],
    ] as const) {
      const task = await run(terms);
      await task.call("update_ticket", { id, status: "solved" });
      if (!passed) desk.fail("get_account", "refuse", "refuse", "refuse");
      const verdict = await task.finish();
      expect([verdict.passed, verdict.undo, desk.tickets[id].status]).toEqual([passed, undefined, "solved"]);
    }
  });
});
