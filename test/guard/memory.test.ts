import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, vi } from "vitest";
import { eventually } from "../support/program.js";
import { ADAPTER } from "./backend.js";
import { onEachStore } from "./rig.js";

const TEN = { id: "A", amount: 10 };
const HOLD_CREDIT = { rules: [{ id: "ask", tools: ["desk.credit"], then: "hold" }] };

onEachStore("a remembered answer", (rig) => {
  it("is verified again only while the record shows the write", async () => {
    const { call, desk, incidents } = await rig();
    const first = await call("credit", TEN);
    expect(await call("credit", TEN)).toMatchObject({ outcome: "verified", repeat_of: first.id });
    desk.fail("get_account", "refuse");
    expect(await call("credit", TEN)).toMatchObject({ outcome: "unverified", repeat_of: first.id });
    desk.accounts.A.credit = 3;
    expect(await call("credit", TEN)).toMatchObject({ outcome: "unverified", repeat_of: first.id });

    await call("create_ticket", { customer: "C2", subject: "Late" });
    for (const [id, { customer }] of Object.entries(desk.tickets)) if (customer === "C2") delete desk.tickets[id];
    const undone = await call("create_ticket", { customer: "C2", subject: "Late" });
    expect(undone.outcome).toBe("mismatch");
    expect(undone.text).not.toMatch(/incident|told/);
    expect([desk.sent("credit").length, desk.sent("create_ticket").length, await incidents()]).toEqual([1, 1, []]);
  });

  it("is read again when a hold is collected, and marked as a repeat if that is late or in another run", async () => {
    const adapter = ADAPTER.replace("settle: 0s", "settle: 0s, repeat_window: 200ms");
    const { call, desk, approve, run, stored } = await rig({ adapter, policy: HOLD_CREDIT });
    const ran = async (args: object) => {
      const held = await call("credit", args);
      await approve(held.approval);
      await eventually(async () => (await stored(held.id)).outcome === "verified");
      return held.id;
    };
    const first = await ran(TEN);
    await sleep(250);
    desk.accounts.A.credit = 0;
    const late = await call("credit", TEN);
    expect(late).toMatchObject({ outcome: "unverified", repeat_of: first });
    expect(late.text).toContain(`ran at ${new Date((await stored(first)).sentAt!).toISOString()}`);

    const second = await ran({ id: "B", amount: 5 });
    const other = await (await run()).call("credit", { id: "B", amount: 5 });
    expect(other).toMatchObject({ outcome: "verified", repeat_of: second });
  });
});

onEachStore("an answer that never arrived", (rig) => {
  async function hungUp(tool: string, args: object, options = {}) {
    const rigged = await rig(options);
    const client = new AbortController();
    rigged.desk.fail(tool, () => client.abort());
    await rigged.call(tool, args, { signal: client.signal });
    return rigged;
  }

  it("denies the next call on that record once, and quotes the answer", async () => {
    const { call, desk } = await hungUp("credit", TEN);
    expect((await call("credit", { id: "B", amount: 1 })).outcome).toBe("verified");
    const reworded = await call("credit", { ...TEN, note: "again" });
    expect([reworded.outcome, desk.accounts.A.credit]).toEqual(["denied", 10]);
    expect(reworded.text).toMatch(/never received.*It was verified: \{"done":true\}/s);
    expect((await call("credit", { ...TEN, note: "again" })).outcome).toBe("verified");
  });

  it("denies nothing once the same call has fetched the answer", async () => {
    const { call } = await hungUp("credit", TEN);
    expect((await call("credit", TEN)).repeat_of).toBeDefined();
    expect((await call("credit", { ...TEN, note: "another" })).outcome).toBe("verified");
  });

  it("is still known after the adapter has renamed the lookup that names the record", async () => {
    const { call, change, desk } = await hungUp("credit", TEN);
    await change({ "desk.yaml": ADAPTER.replaceAll(/\baccount\(/g, "balance(") });
    expect((await call("credit", { ...TEN, note: "again" })).outcome).toBe("denied");
    expect(desk.accounts.A.credit).toBe(10);
    expect((await call("credit", { ...TEN, note: "again" })).outcome).toBe("verified");
  });

  it("is noted though the store fails as the client leaves", async () => {
    const { call, desk, guard } = await rig();
    const client = new AbortController();
    const write = vi.spyOn(guard.store, "write");
    desk.fail("credit", () => {
      write.mockRejectedValueOnce(new Error("disk I/O error"));
      client.abort();
    });
    await call("credit", TEN, { signal: client.signal });
    expect((await call("credit", { ...TEN, note: "again" })).outcome).toBe("denied");
  });

  it("covers a tool that names no record", async () => {
    const policy = { rules: [{ id: "mail", tools: ["desk.send_email"], then: "auto_approve" }] };
    const { call, desk } = await hungUp("send_email", { to: "a", body: "Hello" }, { policy });
    expect((await call("send_email", { to: "a", body: "Hi" })).outcome).toBe("denied");
    expect(desk.sent("send_email")).toHaveLength(1);
  });
});

onEachStore("an approved call", (rig) => {
  it("waits out an outage, and runs once", async () => {
    const { call, desk, approve, stored, incidents } = await rig({ policy: HOLD_CREDIT });
    const held = await call("credit", TEN);
    desk.fail("get_account", "503", "503", "503");
    await approve(held.approval);
    await eventually(async () => (await stored(held.id)).outcome === "verified");
    expect([desk.accounts.A.credit, await incidents()]).toEqual([10, []]);
  });

  it("opens an incident if the outage outlasts its approval", async () => {
    const config = { approvals: { wait: "0s", expire: "2s" } };
    const { call, desk, approve, incidents } = await rig({ policy: HOLD_CREDIT, config });
    const held = await call("credit", TEN);
    desk.fail("get_account", ...Array(50).fill("503"));
    await approve(held.approval);
    expect(await eventually(async () => (await incidents())[0])).toMatchObject({ kind: "not_run", call: held.id });
    expect(desk.sent("credit")).toEqual([]);
  });

  it("is stale if its upstream is now another server", async () => {
    const { call, desk, guard, approve, stored } = await rig({ policy: HOLD_CREDIT });
    const held = await call("credit", TEN);
    Object.assign(guard.settings.upstreams.get("desk")!, { url: `${desk.url}?tenant=other` });
    await approve(held.approval);
    await eventually(async () => (await stored(held.id)).reason === "stale");
    expect(desk.sent("credit")).toEqual([]);
  });
});
