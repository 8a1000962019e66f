import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import { expect, it, vi } from "vitest";
import { LEASE_MS } from "../../src/guard/lifecycle/leases.js";
import type { Store } from "../../src/store/store.js";
import { eventually } from "../support/program.js";
import { onEachStore } from "./rig.js";

const TEN = { id: "A", amount: 10 };
const BUDGET = { id: "budget", tools: ["desk.credit"], sum: "args.amount", max: 10, per: "24h", then: "deny" };

/** Runs `mishap` once, between the commit that puts a call into `state` and the news of it. */
function afterCommit(store: Store, state: string, mishap: () => unknown) {
  const write = store.write.bind(store);
  const spy = vi.spyOn(store, "write").mockImplementation(async (work) => {
    const value = await write(work);
    if ((value as { state?: string } | undefined)?.state !== state) return value;
    spy.mockRestore();
    await mishap();
    return value;
  });
}

function goDown(store: Store) {
  vi.spyOn(store, "write").mockRejectedValue(new Error("the connection was lost"));
}

/** Leaves one call, or every call, for another process to take over. */
function loseLease(store: Store, id?: string) {
  return store.write((tx) => {
    const update = tx.db.updateTable("calls").set({ owner: "dead", due_at: 0 });
    return (id === undefined ? update : update.where("id", "=", id)).execute();
  });
}

onEachStore("with a store in trouble", (rig) => {
  it("a call whose hold was stored unbeknown is not said to have failed", async () => {
    const { call, guard } = await rig();
    afterCommit(guard.store, "held", () => {
      goDown(guard.store);
      throw new Error("the connection was lost");
    });
    expect((await call("delete_ticket", { id: "17" })).outcome).toBe("unknown");
    vi.restoreAllMocks();
    expect((await call("delete_ticket", { id: "17" })).outcome).toBe("held");
  });

  it("a read whose record was stored unbeknown still counts as history", async () => {
    const rule = { id: "read-first", tools: ["desk.credit"], when: "size(history) == 0", then: "deny" };
    const { call, guard } = await rig({ policy: { rules: [rule] } });
    await call("get_ticket", { id: "17" });
    const write = guard.store.write.bind(guard.store);
    vi.spyOn(guard.store, "write").mockImplementationOnce(async (work) => {
      await write(work);
      throw new Error("the connection was lost");
    });
    expect((await call("get_ticket", { id: "18" })).outcome).toBe("ok");
    expect((await call("credit", TEN)).outcome).toBe("verified");
  });

  it("a call whose hold is confirmed after the deadline is not said to have failed", async () => {
    const { call, guard } = await rig({ config: { deadline: "2s" } });
    afterCommit(guard.store, "held", () => sleep(2000));
    expect((await call("delete_ticket", { id: "17" })).outcome).toBe("unknown");
    expect((await call("delete_ticket", { id: "17" })).outcome).toBe("held");
  });

  it("a write whose intent was stored unbeknown is not sent, and gives its share back", async () => {
    const { call, guard, desk } = await rig({ policy: { limits: [BUDGET] } });
    afterCommit(guard.store, "journaled", () => Promise.reject(new Error("the connection was lost")));
    expect((await call("credit", TEN)).outcome).toBe("failed");
    expect(desk.sent("credit")).toEqual([]);
    expect((await call("credit", TEN)).outcome).toBe("verified");
  });

  it("a write whose lease ran out before it could leave is not sent, and clears the doubt about it", async () => {
    const { call, guard, desk, replica, incidents } = await rig();
    await replica();
    afterCommit(guard.store, "journaled", async () => {
      await loseLease(guard.store);
      await eventually(async () => (await incidents()).length);
      vi.spyOn(guard.store, "now").mockReturnValue(Date.now() + 2 * LEASE_MS);
    });
    expect((await call("credit", TEN)).outcome).toBe("failed");
    vi.restoreAllMocks();
    expect(desk.sent("credit")).toEqual([]);
    expect(await incidents()).toEqual([]);
    expect((await call("credit", TEN)).outcome).toBe("verified");
  });

  it("a write that another process ended before its intent was stored is not sent", async () => {
    const { call, guard, desk, replica } = await rig();
    await replica();
    const { db } = guard.store;
    const { arrived, letGo } = desk.stall("get_account");
    const answer = call("credit", TEN);
    await arrived;
    await loseLease(guard.store);
    await eventually(async () => (await db.selectFrom("locks").selectAll().execute()).length === 0);
    letGo();
    expect((await answer).outcome).toBe("failed");
    expect(desk.sent("credit")).toEqual([]);
  });

  it("a write that lost its lease while it waited takes no lock", async () => {
    const { call, guard, desk, replica } = await rig();
    await replica();
    const { db } = guard.store;
    const { arrived, letGo } = desk.stall("credit");
    const first = call("credit", TEN);
    await arrived;
    const second = call("credit", { ...TEN, note: "second" });
    const waiting = () => db.selectFrom("calls").select("id").where("state", "=", "claimed").executeTakeFirst();
    const { id } = await eventually(waiting);
    await loseLease(guard.store, id);
    await eventually(async () => !(await waiting()));
    letGo();
    expect([(await first).outcome, (await second).outcome]).toEqual(["verified", "failed"]);
    expect(await db.selectFrom("locks").selectAll().execute()).toEqual([]);
  });

  it("a repeat that cannot be looked up warns that the first may have landed", async () => {
    const { call, guard, desk } = await rig();
    await call("credit", TEN);
    goDown(guard.store);
    expect((await call("credit", TEN)).text).toContain("that one may have taken effect");
    vi.restoreAllMocks();
    expect(desk.accounts.A.credit).toBe(10);
  });

  it("no write is sent while the store has no room, and writes go on once it has", async () => {
    const { call, guard, desk } = await rig();
    const { db, kind } = guard.store;
    const [fill, empty] =
      kind === "sqlite"
        ? ["pragma max_page_count = 1", "pragma max_page_count = 1000000"]
        : [
            "alter table calls add constraint no_room check (false) not valid",
            "alter table calls drop constraint no_room",
          ];
    const large = { ...TEN, note: "x".repeat(50_000) };
    await sql.raw(fill).execute(db);
    const answer = await call("credit", large);
    expect(answer).toMatchObject({ outcome: "failed", claims: { tried: false } });
    expect(answer.text).toMatch(/disk is full|no_room/);
    expect(desk.sent("credit")).toEqual([]);
    await sql.raw(empty).execute(db);
    expect((await call("credit", large)).outcome).toBe("verified");
  });
});

onEachStore("an upstream that answers 503 to everything", (rig) => {
  it("gets at most 240 requests for 200 reads and writes, their lookups included", async () => {
    const { call, desk } = await rig({
      policy: { rules: [{ id: "mail", tools: ["desk.send_email"], then: "auto_approve" }] },
    });
    const tools = ["get_ticket", "update_ticket", "keyed_credit", "send_email"];
    for (const tool of [...tools, "get_account"]) desk.fail(tool, ...Array<"503">(1000).fill("503"));
    const answers = await Promise.all(
      Array.from({ length: 200 }, (_, index) => {
        const tool = tools[index % tools.length]!;
        return call(tool, tool === "send_email" ? { to: `${index}` } : { id: `${index}` });
      }),
    );
    expect(answers.filter(({ outcome }) => outcome !== "failed" && outcome !== "unknown")).toEqual([]);
    const requests = [...tools, "get_account"].flatMap((tool) => desk.sent(tool));
    expect(requests.length).toBeGreaterThanOrEqual(20);
    expect(requests.length).toBeLessThanOrEqual(240);
  });
});
