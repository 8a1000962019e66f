import { expect, it, vi } from "vitest";
import { getRun } from "../../src/store/queries.js";
import { ADAPTER } from "./backend.js";
import { onEachStore } from "./rig.js";

const SOON = { timeout: 20_000 };
const UNCHECKED_STATUS = ADAPTER.replace(/(set_status:\n.*\n) +verify: .*/, "$1    verify: none");

onEachStore("a record that others write to", (rig) => {
  it("shows a late item after a stranger's, and never takes another call's item for it", async () => {
    const adapter = ADAPTER.replace("adds: { ", "adds: { status: open, priority: low, ");
    const { call, desk, stored, incidents } = await rig({ adapter });
    const late = async (customer: string) => {
      desk.fail("create_ticket", "drop_write");
      const stranger = () =>
        (desk.tickets[customer] = { ...desk.tickets[17], id: customer, customer, subject: "Theirs" });
      desk.fail("search_tickets", undefined, stranger);
      const receipt = await call("create_ticket", { customer, subject: "Mine" });
      expect(receipt.outcome).toBe("mismatch");
      return receipt.id;
    };
    const dropped = await late("C2");
    const again = await call(
      "create_ticket",
      { customer: "C2", subject: "Mine" },
      { meta: { "readback/idempotency-key": "second" } },
    );
    expect(again.outcome).toBe("verified");
    const slow = await late("C3");
    desk.tickets[50] = { ...desk.tickets[17], id: "50", customer: "C3", subject: "Mine" };

    await vi.waitFor(async () => expect((await stored(slow)).outcome).toBe("verified"), SOON);
    await vi.waitFor(async () => expect((await stored(dropped)).rechecks.at(-1)?.result).toBeDefined(), SOON);
    expect((await stored(dropped)).outcome).toBe("mismatch");
    expect(await incidents()).toMatchObject([{ call: dropped }]);
  });

  it("keeps its lock while the only new item may be a stranger's", async () => {
    const { call, desk, stored } = await rig();
    desk.fail("create_ticket", "drop_write");
    desk.fail("search_tickets", undefined, () => (desk.tickets[49] = { id: "49", customer: "C2", subject: "Theirs" }));
    const { id } = await call("create_ticket", { customer: "C2", subject: "Mine" });
    const reworded = () => call("create_ticket", { customer: "C2", subject: "Mine again" });
    expect((await reworded()).rules).toMatchObject([{ id: "unsettled-write" }]);
    desk.tickets[50] = { id: "50", customer: "C2", subject: "Mine" };
    await vi.waitFor(async () => expect((await stored(id)).outcome).toBe("verified"), SOON);
    expect((await reworded()).outcome).toBe("verified");
  });

  it("is blamed for a field that went back, though the agent added something to the record since", async () => {
    const adapter = ADAPTER.replace(/(create_ticket:\n.*\n) +verify: .*/, "$1    verify: none");
    const { run, desk } = await rig({ adapter });
    const { call, finish } = await run();
    const lapsed = await call("update_ticket", { id: "17", status: "hold" });
    expect((await call("create_ticket", { customer: "17", subject: "Follow-up" })).outcome).toBe("unverified");
    desk.tickets[17].status = "open";
    expect((await finish()).findings).toMatchObject([{ call: lapsed.id }]);
  });

  it("is read again at the end of an implicit run only if its adapter asks for a recheck", async () => {
    const adapter = ADAPTER.replace("[300ms]", "[1h]");
    const { call, desk, guard } = await rig({ adapter });
    await call("update_ticket", { id: "17", status: "hold" });
    const { id, run } = await call("set_status", { id: "18", status: "hold" });
    desk.tickets[17].status = desk.tickets[18].status = "solved";
    expect((await getRun(guard.store.db, run))?.openedBy).toBeNull();
    expect((await guard.finishRun(run)).findings).toMatchObject([{ call: id }]);
  });

  it("is not blamed for the agent's own unverified write, but is for anyone else's change", async () => {
    const { run, desk, stored } = await rig({ adapter: UNCHECKED_STATUS });
    const { call, finish } = await run();
    const own = await call("update_ticket", { id: "17", status: "hold" });
    const lapsed = await call("update_ticket", { id: "18", status: "hold" });
    expect((await call("set_status", { id: "17", status: "solved" })).outcome).toBe("unverified");
    await call("credit", { id: "A", amount: 18 });
    desk.tickets[18].status = "solved";
    expect((await finish()).findings).toMatchObject([{ call: lapsed.id }]);
    expect((await stored(own.id)).claims.persists).toBeNull();
  });

  it("is safe though the system stamps it", async () => {
    const { call, desk } = await rig();
    const safeAfter = async (status: string, field: string) => {
      desk.fail("update_ticket", () => (desk.tickets[17][field] = status));
      const { claims, other_changes } = await call("update_ticket", { id: "17", status });
      return [claims.safe, other_changes];
    };
    expect(await safeAfter("hold", "updated_at")).toEqual([true, ["updated_at"]]);
    expect(await safeAfter("solved", "owner")).toEqual([false, ["owner"]]);
  });
});
