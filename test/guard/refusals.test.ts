import { expect, it } from "vitest";
import { ADAPTER } from "./backend.js";
import { onEachStore, person } from "./rig.js";

const CREDIT = { id: "A", amount: 20 };
const LIMIT = { limits: [{ id: "budget", tools: ["desk.credit"], sum: "args.amount", max: 30, per: "24h" }] };
const withCredit = (entry: string) =>
  ADAPTER.replace(/ {2}credit:\n.*\n.*\n/, `  credit: { effect: write, ${entry} }\n`);
const UNCHECKED = withCredit("verify: none");

onEachStore("an error from a write that no read can test", (rig) => {
  it("is unknown, keeps its share and is not sent again, though a corrected call is", async () => {
    const { call, desk } = await rig({ adapter: UNCHECKED, policy: LIMIT });
    desk.fail("credit", "throw_after");
    const first = await call("credit", CREDIT);
    expect(first).toMatchObject({ outcome: "unknown", class: "invalid_arguments", claims: { changed: null } });
    expect(await call("credit", CREDIT)).toMatchObject({ outcome: "unknown", repeat_of: first.id });
    expect((await call("credit", { id: "A", amount: 11 })).outcome).toBe("denied");
    expect((await call("credit", { id: "A", amount: 10 })).outcome).toBe("unverified");
    expect(desk.accounts.A.credit).toBe(30);
  });

  it("keeps the tool's lock, and a real 429 does not send it again", async () => {
    const { call, desk } = await rig({ adapter: withCredit("verify: none, lock: args.id") });
    desk.fail("credit", "429");
    expect(await call("credit", CREDIT)).toMatchObject({ outcome: "unknown", attempts: 1 });
    expect((await call("credit", { ...CREDIT, note: "again" })).outcome).toBe("denied");
  });

  it("has failed if the adapter vouches for it", async () => {
    const errors = `errors: [{ when: 'result == "Permission denied"', class: unauthorized }]`;
    const { call, desk } = await rig({ adapter: UNCHECKED + errors, policy: LIMIT });
    desk.fail("credit", "refuse");
    const outcomes = [await call("credit", CREDIT), await call("credit", CREDIT)].map(({ outcome }) => outcome);
    expect(outcomes).toEqual(["failed", "unverified"]);
  });

  it("is unknown if the record was as wanted before, unless there was none to delete", async () => {
    const { call, desk } = await rig({ policy: { rules: [{ id: "ok", tools: ["desk.*"], then: "auto_approve" }] } });
    desk.fail("set_status", "throw_after");
    expect((await call("set_status", { id: "17", status: "open" })).outcome).toBe("unknown");
    expect((await call("delete_ticket", { id: "99" })).outcome).toBe("failed");
  });

  it("shares one incident with the tool's others, whose resolution settles them all", async () => {
    const { call, desk, guard, incidents, stored } = await rig({ adapter: UNCHECKED });
    desk.fail("credit", "refuse", "refuse", "lose_request", "refuse");
    const send = (amount: number) => call("credit", { id: "A", amount });
    const [one, two, lost] = [await send(1), await send(2), await send(3)];
    expect(await incidents()).toMatchObject([{ call: lost.id }, { id: two.incident, calls: [one.id, two.id] }]);
    await guard.resolve(one.incident!, person("first"), "not_applied");
    expect([(await stored(one.id)).outcome, (await stored(two.id)).outcome]).toEqual(["failed", "failed"]);
    const again = await send(1);
    expect([again.outcome, again.incident === one.incident]).toEqual(["unknown", false]);
  });
});

onEachStore("a failed write that is sent again", (rig) => {
  it("is a repeat if the first has landed since, which then has its share again", async () => {
    const { call, desk, stored } = await rig({ policy: LIMIT });
    desk.fail("credit", "refuse");
    const first = await call("credit", CREDIT);
    desk.fail("get_account", "refuse");
    expect((await call("credit", CREDIT)).outcome).toBe("failed");
    desk.accounts.A.credit += 20;
    for (const _ of [1, 2])
      expect(await call("credit", CREDIT)).toMatchObject({ outcome: "verified", repeat_of: first.id });
    expect([first.outcome, (await stored(first.id)).outcome]).toEqual(["failed", "verified"]);
    expect((await call("credit", { id: "B", amount: 11 })).outcome).toBe("denied");
    expect(desk.sent("credit")).toHaveLength(1);
  });

  it("does not take another call's effect for the first's", async () => {
    const { call, desk } = await rig();
    desk.fail("credit", "refuse");
    await call("credit", CREDIT);
    await call("credit", { ...CREDIT, note: "another" });
    const again = await call("credit", CREDIT);
    expect([again.outcome, again.repeat_of, desk.accounts.A.credit]).toEqual(["verified", undefined, 40]);
  });

  it("is denied if other calls hide whether the first has landed", async () => {
    const { call, desk } = await rig();
    desk.fail("credit", "refuse");
    await call("credit", CREDIT);
    await call("credit", { id: "A", amount: 5 });
    desk.accounts.A.credit += 20;
    expect(await call("credit", CREDIT)).toMatchObject({ outcome: "denied", rules: [{ id: "late-effect" }] });
  });
});

onEachStore("a failed write that is reworded", (rig) => {
  const LATE = { outcome: "denied", rules: expect.arrayContaining([expect.objectContaining({ id: "late-effect" })]) };

  it("is denied once if the first has landed since, which then has its own share again", async () => {
    const { call, desk, stored } = await rig({ policy: LIMIT });
    desk.fail("credit", "refuse");
    const first = await call("credit", CREDIT);
    desk.accounts.A.credit += 20;
    expect(await call("credit", { id: "A", amount: 10 })).toMatchObject(LATE);
    expect((await stored(first.id)).outcome).toBe("verified");
    expect((await call("credit", { id: "A", amount: 11 })).outcome).toBe("denied");
    expect((await call("credit", { id: "A", amount: 10 })).outcome).toBe("verified");
  });

  it("is denied once if other calls hide whether the first has landed", async () => {
    const { call, desk } = await rig();
    desk.fail("credit", "refuse");
    await call("credit", CREDIT);
    for (const amount of [1, 2]) expect((await call("credit", { id: "A", amount })).outcome).toBe("verified");
    desk.accounts.A.credit += 20;
    expect(await call("credit", { ...CREDIT, note: "again" })).toMatchObject(LATE);
    expect((await call("credit", { ...CREDIT, note: "again" })).outcome).toBe("verified");
  });

  it("credits one late effect to only one of two refused calls", async () => {
    const { call, desk } = await rig();
    const reworded = { ...CREDIT, note: "again" };
    desk.fail("credit", "refuse", "refuse");
    const first = await call("credit", CREDIT);
    await call("credit", reworded);
    desk.accounts.A.credit += 20;
    expect(await call("credit", CREDIT)).toMatchObject({ outcome: "verified", repeat_of: first.id });
    const second = await call("credit", reworded);
    expect([second.outcome, second.repeat_of, desk.accounts.A.credit]).toEqual(["verified", undefined, 40]);
  });
});
