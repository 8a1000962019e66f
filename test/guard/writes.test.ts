import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { IDEMPOTENCY_KEY } from "../../src/model/receipt.js";
import { eventually } from "../support/program.js";
import { ADAPTER } from "./backend.js";
import { onEachStore, person } from "./rig.js";

const TEN = { id: "A", amount: 10 };

onEachStore("a write", (rig) => {
  it("is verified by one read before and one after, and its result passes through", async () => {
    const { call, desk } = await rig();
    const answer = await call("update_ticket", { id: "17", status: "hold" });
    expect(answer).toMatchObject({ outcome: "verified", attempts: 1, text: '{"done":true}' });
    expect(answer.claims).toEqual({ tried: true, changed: true, safe: true, persists: null });
    expect(desk.sent("get_ticket")).toHaveLength(2);
  });

  it("has its intent in the store before the upstream sees it", async () => {
    const { call, desk, guard } = await rig();
    const { arrived, letGo } = desk.stall("credit");
    const answer = call("credit", TEN);
    await arrived;
    expect(await guard.store.db.selectFrom("calls").select(["state", "outcome"]).execute()).toEqual([
      { state: "journaled", outcome: "unknown" },
    ]);
    letGo();
    expect((await answer).outcome).toBe("verified");
  });

  it("that is acknowledged and dropped is a mismatch, with an incident that a later write clears", async () => {
    const { call, desk, incidents } = await rig();
    desk.fail("update_ticket", "drop_write");
    const answer = await call("update_ticket", { id: "17", status: "hold" });
    expect(answer.findings).toMatchObject([
      { kind: "missing_effect", path: "status", expected: "hold", actual: "open" },
    ]);
    expect(answer.result).toMatchObject({ isError: true });
    expect(answer.text).toContain("Do not report this as done");
    expect(await incidents()).toMatchObject([{ kind: "mismatch", call: answer.id }]);
    expect((await call("update_ticket", { id: "17", status: "hold" })).outcome).toBe("verified");
    expect(await incidents()).toEqual([]);
  });

  it("shows no value in a finding that the agent could not have read", async () => {
    const { call, desk, stored } = await rig({ policy: { allow: ["desk.update_ticket"] } });
    desk.fail("update_ticket", "drop_write");
    const answer = await call("update_ticket", { id: "17", status: "hold" });
    expect(answer.findings).toEqual([{ kind: "missing_effect", path: "status", expected: "hold" }]);
    expect(JSON.stringify(answer.result)).not.toContain("open");
    expect((await stored(answer.id)).findings[0].actual).toBe("open");
  });

  it.each(["lose_reply", "throw_after"] as const)("that landed is verified and not re-sent after %s", async (fault) => {
    const { call, desk } = await rig();
    desk.fail("credit", fault);
    expect(await call("credit", TEN)).toMatchObject({ outcome: "verified", attempts: 1 });
    expect(desk.accounts.A.credit).toBe(10);
  });

  it("that is refused with no change has failed, and may be sent again", async () => {
    const { call, desk } = await rig();
    desk.fail("credit", "refuse");
    expect(await call("credit", TEN)).toMatchObject({ outcome: "failed", class: "unauthorized" });
    expect((await call("credit", TEN)).outcome).toBe("verified");
  });

  it("that is refused while its record changes has not failed, even if its check needs the result", async () => {
    const adapter = ADAPTER.replace('adds: { subject: "${args.subject}" }', 'adds: { id: "${result.id}" }');
    const { call, desk } = await rig({ adapter });
    desk.fail("create_ticket", "throw_after");
    const first = await call("create_ticket", { customer: "C1", subject: "Late" });
    expect(first.outcome).toBe("unknown");
    expect((await call("create_ticket", { customer: "C1", subject: "Late" })).repeat_of).toBe(first.id);
  });

  it("is not sent if its record cannot be read first", async () => {
    const { call, desk } = await rig();
    desk.fail("get_account", "refuse");
    expect(await call("credit", TEN)).toMatchObject({ outcome: "failed", claims: { tried: false } });
    expect(desk.sent("credit")).toEqual([]);
  });

  it("is unknown if its record cannot be read afterwards, until a recheck can", async () => {
    const { call, desk, stored, incidents } = await rig();
    desk.fail("get_account", undefined, "refuse");
    const { id, outcome } = await call("credit", TEN);
    expect(outcome).toBe("unknown");
    await eventually(async () => (await stored(id)).outcome === "verified");
    expect(await incidents()).toEqual([]);
  });

  it("is unverified if the record was as wanted already and the write is not idempotent", async () => {
    const { call } = await rig();
    const answer = await call("set_status", { id: "17", status: "open" });
    expect(answer.outcome).toBe("unverified");
    expect(answer.text).toContain("Not verified");
  });

  it("is re-sent after a real 429, and with its own key after a lost reply", async () => {
    const { call, desk } = await rig();
    desk.fail("credit", "429");
    expect(await call("credit", TEN)).toMatchObject({ outcome: "verified", attempts: 2 });
    desk.fail("keyed_credit", "lose_reply");
    const keyed = await call("keyed_credit", TEN);
    expect(keyed).toMatchObject({ outcome: "verified", attempts: 2 });
    expect(desk.sent("keyed_credit").map((args) => args.request_id)).toEqual([keyed.id, keyed.id]);
    expect(desk.accounts.A.credit).toBe(20);
  });

  it("that is unsettled keeps out a reworded one until a person says that it was not applied", async () => {
    const { call, desk, guard } = await rig();
    desk.fail("credit", "lose_request");
    const first = await call("credit", TEN);
    expect(first.outcome).toBe("unknown");
    expect(await call("credit", TEN)).toMatchObject({ outcome: "unknown", repeat_of: first.id });
    expect((await call("credit", { ...TEN, note: "again" })).outcome).toBe("denied");
    expect((await call("credit", { ...TEN, id: "B" })).outcome).toBe("verified");
    await guard.resolve(first.incident!, person("first"), "not_applied");
    expect((await call("credit", TEN)).outcome).toBe("verified");
    expect(desk.accounts.A.credit).toBe(10);
  });

  it("that is acknowledged and missing stays unsettled when something else in its record changes", async () => {
    const { call, desk } = await rig();
    desk.fail("create_ticket", "drop_write");
    desk.fail("search_tickets", undefined, () => (desk.tickets[17].status = "hold"));
    expect((await call("create_ticket", { customer: "C1", subject: "Late" })).outcome).toBe("mismatch");
    expect((await call("create_ticket", { customer: "C1", subject: "Late, again" })).outcome).toBe("denied");
  });

  it("that a person says was applied frees its lock and is still a repeat", async () => {
    const { call, desk, guard } = await rig();
    desk.fail("credit", "lose_request");
    const first = await call("credit", TEN);
    await guard.resolve(first.incident!, person("first"), "applied");
    expect(await call("credit", TEN)).toMatchObject({ outcome: "unverified", repeat_of: first.id });
    expect((await call("credit", { ...TEN, amount: 5 })).outcome).toBe("verified");
    await expect(guard.resolve(first.incident!, person("first"), "not_applied")).rejects.toMatchObject({
      kind: "conflict",
    });
  });

  it("that a person says was applied is a repeat from then on, however long they took", async () => {
    const { call, desk, guard } = await rig({
      adapter: ADAPTER.replace("settle: 0s", "settle: 0s, repeat_window: 2s"),
    });
    desk.fail("credit", "lose_request");
    const first = await call("credit", TEN);
    await sleep(2000);
    await guard.resolve(first.incident!, person("first"), "applied");
    expect((await call("credit", TEN)).repeat_of).toBe(first.id);
  });

  it("that lands late is settled by a recheck, under the checks that it began with", async () => {
    const { call, desk, stored, change, incidents } = await rig();
    desk.fail("credit", "lose_request");
    const { id } = await call("credit", TEN);
    await change({ "desk.yaml": ADAPTER.replaceAll("+ args.amount", "- args.amount") });
    desk.accounts.A.credit += 10;
    await eventually(async () => (await stored(id)).outcome === "verified");
    expect(await incidents("resolved")).toMatchObject([{ resolution: "cleared" }]);
  });

  it("is sent once when it arrives many times at once, at two processes", async () => {
    const { call, desk, replica } = await rig();
    const second = await replica();
    const answers = await Promise.all(
      Array.from({ length: 10 }, (_, n) => (n % 2 ? call : second.call)("credit", TEN)),
    );
    expect(desk.sent("credit")).toHaveLength(1);
    expect(answers.map(({ outcome }) => outcome)).toEqual(Array(10).fill("verified"));
    expect(answers.filter(({ text }) => text.startsWith("Not sent again"))).toHaveLength(9);
  });

  it("waits for the others on its record, so that each delta is its own", async () => {
    const { call, desk, replica } = await rig();
    const second = await replica();
    const answers = await Promise.all(
      [1, 2, 3, 4, 5, 6].map((amount) => (amount % 2 ? call : second.call)("credit", { id: "A", amount })),
    );
    expect(answers.map(({ outcome }) => outcome)).toEqual(Array(6).fill("verified"));
    expect(desk.accounts.A.credit).toBe(21);
  });

  it("is new again once a later write has undone it", async () => {
    const { call, desk } = await rig();
    for (const status of ["hold", "solved", "hold"])
      expect((await call("set_status", { id: "17", status })).repeat_of).toBeUndefined();
    expect(desk.tickets[17].status).toBe("hold");
  });

  it("is told apart by its caller's key", async () => {
    const { call, desk } = await rig();
    const keyed = (key: string, args = TEN) => call("credit", args, { meta: { [IDEMPOTENCY_KEY]: key } });
    const first = await keyed("one");
    expect((await keyed("two")).repeat_of).toBeUndefined();
    expect((await keyed("one")).repeat_of).toBe(first.id);
    expect((await keyed("one", { ...TEN, amount: 11 })).outcome).toBe("denied");
    expect(desk.accounts.A.credit).toBe(20);
  });

  it("is dropped if it is cancelled before its intent, and finished if after", async () => {
    const { call, desk } = await rig();
    for (const [stalled, outcome] of [
      ["get_account", "failed"],
      ["credit", "verified"],
    ]) {
      const cancel = new AbortController();
      const { arrived, letGo } = desk.stall(stalled);
      const answer = call("credit", TEN, { signal: cancel.signal });
      await arrived;
      cancel.abort();
      letGo();
      expect((await answer).outcome).toBe(outcome);
    }
    expect(desk.accounts.A.credit).toBe(10);
  });

  it("to an upstream that hangs is answered unknown", async () => {
    const { call, desk } = await rig({ config: { deadline: "3s" } });
    desk.stall("credit");
    expect((await call("credit", TEN)).outcome).toBe("unknown");
  });

  it("that is undone from outside fails its recheck and is not repeated as a success", async () => {
    const { call, desk, stored, incidents } = await rig({ adapter: ADAPTER.replace("300ms", "2s") });
    const [undone, kept] = [
      await call("set_status", { id: "17", status: "hold" }),
      await call("set_status", { id: "18", status: "hold" }),
    ];
    desk.tickets[17].status = "open";
    await eventually(async () => (await stored(kept.id)).claims.persists);
    await eventually(async () => (await stored(undone.id)).claims.persists === false);
    expect(await incidents()).toMatchObject([{ kind: "recheck_failed", call: undone.id }]);
    expect(await call("set_status", { id: "17", status: "hold" })).toMatchObject({
      outcome: "mismatch",
      repeat_of: undone.id,
    });
  });

  it("finishes during a shutdown, which takes no new one", async () => {
    const { call, desk, guard } = await rig();
    const { arrived, letGo } = desk.stall("credit");
    const answer = call("credit", TEN);
    await arrived;
    const stopped = guard.stop();
    expect((await call("credit", { ...TEN, id: "B" })).outcome).toBe("failed");
    letGo();
    await stopped;
    expect((await answer).outcome).toBe("verified");
  });
});
