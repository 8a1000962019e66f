import { expect, it } from "vitest";
import { getRun } from "../../src/store/queries.js";
import { eventually } from "../support/program.js";
import { onEachStore } from "./rig.js";

const ON_HOLD = {
  end_state: [{ require: "desk.ticket('17').status == 'hold'", message: "Ticket 17 must be on hold." }],
};
const SCOPE = { may_change: [{ read: "desk.ticket('17')", fields: ["status"] }] };

onEachStore("a run", (rig) => {
  it("fails if the agent does nothing, opens one incident, and ends its token", async () => {
    const { run, incidents, guard } = await rig();
    const idle = await run(ON_HOLD);
    const verdict = await idle.finish();
    expect(verdict).toMatchObject({ passed: false, calls: 0, findings: [{ message: "Ticket 17 must be on hold." }] });
    expect(await idle.finish()).toEqual(verdict);
    expect(await incidents()).toMatchObject([{ kind: "run_failed", run: idle.id }]);
    expect(await guard.callerForToken(idle.token)).toBeUndefined();
    expect((await idle.call("credit", { id: "A", amount: 1 })).outcome).toBe("denied");
  });

  it("refuses another record, another field and a write with no checks", async () => {
    const { run, desk } = await rig();
    const { call } = await run(SCOPE);
    expect((await call("update_ticket", { id: "18", status: "hold" })).text).toContain(
      'would change desk.ticket("18")',
    );
    expect((await call("update_ticket", { id: "17", priority: "high" })).text).toContain("would change priority");
    expect((await call("delete_ticket", { id: "17" })).outcome).toBe("denied");
    expect((await call("send_email", { to: "a" })).outcome).toBe("denied");
    expect(desk.sent("update_ticket")).toEqual([]);
    expect((await call("update_ticket", { id: "17", status: "hold" })).outcome).toBe("verified");
  });

  it("fails if a write is undone from outside", async () => {
    const { run, desk } = await rig();
    const { call, finish } = await run();
    await call("update_ticket", { id: "17", status: "hold" });
    desk.tickets[17].status = "solved";
    expect((await finish()).findings).toMatchObject([
      { record: 'desk.ticket("17")', path: "status", expected: "hold", actual: "solved" },
    ]);
  });

  it("passes if the agent mends its mistakes, and lists what changed", async () => {
    const { run, desk } = await rig({
      policy: { allow: ["desk.*", "readback_check"], rules: [{ id: "go", tools: ["desk.*"], then: "auto_approve" }] },
    });
    const { call, finish } = await run(ON_HOLD);
    await call("create_ticket", { customer: "C9", subject: "oops" });
    await call("delete_ticket", { id: Object.keys(desk.tickets).at(-1) });
    await call("update_ticket", { id: "17", status: "solved" });
    expect((await call("readback_check", {})).text).toContain("Ticket 17 must be on hold.");
    desk.fail("update_ticket", "drop_write");
    await call("update_ticket", { id: "17", status: "hold" });
    await call("update_ticket", { id: "17", status: "hold" });
    expect((await call("readback_check", {})).result.structuredContent).toEqual({ passed: true, findings: [] });
    const verdict = await finish();
    expect(verdict.findings).toEqual([]);
    expect(verdict.changes.at(-1)).toMatchObject({ path: "status", before: "solved", after: "hold" });
  });

  it("waits for a running call, withdraws an open hold, and has then not passed", async () => {
    const { run, desk, approval } = await rig();
    const { call, finish } = await run();
    const held = await call("delete_ticket", { id: "18" });
    const { arrived, letGo } = desk.stall("credit");
    const running = call("credit", { id: "A", amount: 1 });
    await arrived;
    const verdict = finish();
    await eventually(async () => (await approval(held.approval)).status === "withdrawn");
    letGo();
    await running;
    expect(await verdict).toMatchObject({ findings: [{ kind: "withdrawn" }], changes: [{ path: "credit", after: 1 }] });
  });

  it("has not passed if it only repeated another run's unknown write", async () => {
    const { run, desk } = await rig();
    desk.fail("credit", "lose_request");
    await (await run()).call("credit", { id: "A", amount: 1 });
    const second = await run();
    await second.call("credit", { id: "A", amount: 1 });
    expect((await second.finish()).findings).toMatchObject([{ kind: "unknown" }]);
  });

  it("has not passed if it only waited for another run's hold", async () => {
    const { run } = await rig();
    const [first, second, third] = [await run(), await run(), await run()];
    const { id } = await first.call("delete_ticket", { id: "18" });
    for (const other of [second, third]) {
      const polled = await other.call("delete_ticket", { id: "18" });
      expect([polled.id, polled.outcome, polled.repeat_of]).toEqual([id, "held", undefined]);
    }
    expect((await second.finish()).findings).toMatchObject([{ kind: "held", call: id }]);
    await first.finish();
    expect((await third.finish()).findings).toMatchObject([{ kind: "withdrawn", call: id }]);
  });

  it("has not passed if it collected the mismatch of another run's hold", async () => {
    const { run, desk, approve } = await rig();
    desk.fail("delete_ticket", "drop_write");
    await approve((await (await run()).call("delete_ticket", { id: "18" })).approval);
    const second = await run();
    expect((await second.call("delete_ticket", { id: "18" })).outcome).toBe("mismatch");
    expect((await second.finish()).findings).toMatchObject([{ kind: "missing_effect" }]);
  });

  it("keeps redacted fields out of an unmet end state, for the agent, the verdict and the incident", async () => {
    const { run, desk, incidents } = await rig({
      policy: { allow: ["desk.*", "readback_check"], redact: [{ tools: ["desk.get_ticket"], fields: ["ssn"] }] },
    });
    desk.tickets[17].ssn = "078-05-1120";
    const { call, finish } = await run({
      end_state: [{ require: "desk.ticket('17').ssn == ''", message: "Remove ${desk.ticket('17').ssn} from it." }],
    });
    expect((await call("readback_check", {})).text).toContain("Remove [redacted] from it.");
    const findings = [{ path: "ssn", actual: "[redacted]", message: "Remove [redacted] from it." }];
    expect(await finish()).toMatchObject({ findings });
    expect(await incidents()).toMatchObject([{ findings, summary: expect.not.stringContaining("078") }]);
  });

  it("passes once a later write has set the field of one that could not be read back", async () => {
    const { run, desk, incidents } = await rig();
    const { call, finish } = await run(ON_HOLD);
    desk.fail("get_ticket", undefined, "refuse");
    expect((await call("update_ticket", { id: "17", status: "solved" })).outcome).toBe("unknown");
    await call("update_ticket", { id: "17", priority: "high" });
    expect(await incidents()).toHaveLength(1);
    expect((await call("update_ticket", { id: "17", status: "hold" })).outcome).toBe("verified");
    expect(await incidents()).toEqual([]);
    expect(await finish()).toMatchObject({ passed: true });
  });

  it("credits a write that landed late with its own change only", async () => {
    const { run, desk } = await rig();
    const { call, finish } = await run();
    desk.fail("update_ticket", "drop_write");
    const late = await call("update_ticket", { id: "17", status: "hold" });
    const other = await call("update_ticket", { id: "17", priority: "high" });
    desk.tickets[17].status = "hold";
    expect((await finish()).changes).toMatchObject([
      { call: late.id, outcome: "verified", path: "status" },
      { call: other.id, path: "priority" },
    ]);
  });

  it("is refused for an agent whose name a store could not keep", async () => {
    const jwt = { issuer: "https://idp.example.com", audience: "readback", jwks_url: "http://127.0.0.1:1/keys" };
    const { run } = await rig({ config: { jwt } });
    for (const agent of ["a\0b", "a\ud800", "x".repeat(257)])
      await expect(run({ agent })).rejects.toMatchObject({ kind: "invalid" });
  });

  it("that is isolated shares no repeat or lock", async () => {
    const { run, desk } = await rig();
    desk.fail("credit", "lose_request");
    await (await run({ isolated: true })).call("credit", { id: "A", amount: 1 });
    expect((await (await run({ isolated: true })).call("credit", { id: "A", amount: 1 })).outcome).toBe("verified");
  });

  it("is refused with the place of a bad expression, or for an agent that does not exist", async () => {
    const { run } = await rig();
    await expect(run({ end_state: [{ require: "desk.tiket('17')" }] })).rejects.toThrow(/end_state\[0\]\.require/);
    await expect(run({ agent: "first" })).rejects.toMatchObject({ kind: "invalid" });
  });

  it("that is implicit is finished when idle, but not while it waits for a person", async () => {
    const { call, guard, approve, approval } = await rig({ config: { runs: { idle: "500ms" } } });
    const held = await call("delete_ticket", { id: "17" });
    const { dueAt } = (await getRun(guard.store.db, held.run))!;
    await eventually(async () => (await getRun(guard.store.db, held.run))!.dueAt !== dueAt);
    expect((await approval(held.approval)).status).toBe("pending");
    await approve(held.approval);
    expect(await eventually(async () => (await getRun(guard.store.db, held.run))!.verdict)).toMatchObject({
      passed: true,
      calls: 1,
    });
    expect((await call("get_account", { id: "A" })).run).not.toBe(held.run);
  });
});
