import { expect, it } from "vitest";
import { canonical, sha256 } from "../../src/base/json.js";
import { ADAPTER } from "./backend.js";
import { onEachStore } from "./rig.js";

const credit = { id: "A", amount: 5 };
const withCredit = (setting: string) => ADAPTER.replace("  credit:\n", `  credit:\n    ${setting}\n`);

onEachStore("one record under two names", (rig) => {
  it("stays locked by an unsettled write in any spelling, and through any edit of the adapter", async () => {
    const { desk, call, change, replica } = await rig();
    desk.fail("credit", "lose_request");
    expect((await call("credit", credit)).outcome).toBe("unknown");
    expect((await call("credit", { ...credit, id: "a" })).outcome).toBe("denied");
    for (const adapter of [withCredit(`lock: '"account " + args.id'`), ADAPTER.replaceAll(" account(", " wallet(")]) {
      await change({ "desk.yaml": adapter });
      expect((await call("credit", { ...credit, note: "again" })).outcome).toBe("denied");
      expect((await call("keyed_credit", credit)).outcome).toBe("denied");
    }
    await change({ "desk.yaml": withCredit(`lock: '"x" + args.id'`) });
    expect((await (await replica()).call("credit", { ...credit, note: "again" })).outcome).toBe("denied");
    expect(desk.sent("credit")).toHaveLength(1);
    expect((await call("credit", { ...credit, id: "B" })).outcome).toBe("verified");
  });

  it("is a repeat in another Unicode form or after an edit of the adapter, but not in another case", async () => {
    const { desk, call, change } = await rig({ config: { secret_key: "k".repeat(40) } });
    const first = await call("credit", { ...credit, note: "caf\u00e9" });
    expect((await call("credit", { ...credit, note: "cafe\u0301" })).repeat_of).toBe(first.id);
    await change({ "desk.yaml": withCredit("secret_args: [note]") });
    expect((await call("credit", { ...credit, note: "caf\u00e9" })).repeat_of).toBe(first.id);
    expect((await call("credit", { ...credit, note: "Caf\u00e9" })).repeat_of).toBeUndefined();
    expect(desk.accounts.A!.credit).toBe(10);
  });

  it("is kept out by the locks and fingerprints of a format 1 store", async () => {
    const { desk, call, guard, replica } = await rig();
    const paid = await call("credit", { id: "B", amount: 5, note: "17" });
    desk.fail("credit", "lose_request");
    const lost = await call("credit", credit);
    const digest = (...parts: Parameters<typeof canonical>[0][]) => sha256(canonical(["", ...parts]));
    const { db } = guard.store;
    const rewrite = async (id: string, fields: { fingerprint?: string; locks?: string[] }) => {
      const { doc, fingerprint } = await db
        .selectFrom("calls")
        .selectAll()
        .where("id", "=", id)
        .executeTakeFirstOrThrow();
      const row = {
        doc: JSON.stringify({ ...JSON.parse(doc), ...fields }),
        fingerprint: fields.fingerprint ?? fingerprint,
      };
      await db.updateTable("calls").set(row).where("id", "=", id).execute();
    };
    const key = digest('desk.account("A")');
    await rewrite(paid.id, { fingerprint: digest("agent", "desk.credit", { id: "B", amount: 5, note: "17" }) });
    await rewrite(lost.id, { locks: [key] });
    await db.updateTable("locks").set({ key }).where("call", "=", lost.id).execute();

    const upgraded = await replica();
    expect((await upgraded.call("credit", { id: "B", amount: 5, note: "17" })).repeat_of).toBe(paid.id);
    expect((await upgraded.call("credit", { ...credit, note: "again" })).outcome).toBe("denied");
  });
});

onEachStore("a write that was checked in part", (rig) => {
  it("tells the agent which arguments were not checked, on a repeat too, unless the adapter lists them", async () => {
    const { call, change } = await rig();
    for (const reply of [
      await call("credit", { ...credit, note: "x" }),
      await call("credit", { ...credit, note: "x" }),
    ]) {
      expect(reply).toMatchObject({ outcome: "verified", unchecked: ["note"] });
      expect(reply.text).toContain('Not checked: "note"');
    }
    await change({ "desk.yaml": withCredit("unchecked: [note]") });
    const listed = await call("credit", { ...credit, note: "y" });
    expect([listed.outcome, listed.unchecked, listed.text]).toEqual(["verified", undefined, '{"done":true}']);
  });

  it("passes on the upstream's error although the write is verified", async () => {
    const { desk, call } = await rig();
    desk.fail("credit", "throw_after");
    const reply = await call("credit", credit);
    expect(reply.outcome).toBe("verified");
    expect(reply.text).toContain("expected string, received null");
  });
});
