import { sql } from "kysely";
import pg from "pg";
import { describe, expect, it, onTestFinished } from "vitest";
import { verifyLog } from "../../src/audit/verify.js";
import { systemClock } from "../../src/base/clock.js";
import { claimDue, enqueue } from "../../src/notifications/queue.js";
import { dueCalls, findCall, openCalls, renewLeases, saveCall } from "../../src/store/calls.js";
import { addLocks, releaseLocks, takeLocks } from "../../src/store/locks.js";
import { addLostAnswer, takeLostAnswers } from "../../src/store/lost-answers.js";
import { listCalls, listRuns } from "../../src/store/queries.js";
import type { Db } from "../../src/store/schema.js";
import { catchUp } from "../../src/store/search/indexer.js";
import { openStore } from "../../src/store/store.js";
import { ADAPTER } from "../guard/backend.js";
import { person, start } from "../guard/rig.js";
import { undoable } from "../guard/undoable.js";
import { linkTo } from "../support/link.js";
import { lacksPgbouncer, lacksPostgres } from "../support/needs.js";
import { behindPgbouncer } from "../support/pgbouncer.js";
import { freshDatabase } from "../support/postgres.js";
import { eventually } from "../support/program.js";

const DELAY_MS = 25;
const ACCOUNTS = ["A", "B", "C", "D", "E", "F"];
const limit = (then: string) => ({
  limits: [{ id: "cap", tools: ["desk.credit"], sum: "args.amount", max: 25, per: "24h", then }],
});
const sorted = (answers: { outcome: string }[]) => answers.map(({ outcome }) => outcome).sort();
const wins = (results: PromiseSettledResult<unknown>[]) =>
  results.filter(({ status }) => status === "fulfilled").length;

/** Three replicas, so far from their store that whatever they begin together has all read before any has written. */
async function replicas(options = {}, reach = async (url: string) => url) {
  const url = await freshDatabase();
  const link = await linkTo(await reach(url));
  const accounts = Object.fromEntries(ACCOUNTS.map((id) => [id, { credit: 0 }]));
  const rig = await start(link.url, { accounts, ...options });
  const all = [rig, ...(await Promise.all([rig.replica(), rig.replica()]))];
  const race = async <T>(act: (replica: (typeof all)[number], n: number) => Promise<T>, count = all.length) => {
    const racers = Array.from({ length: count }, (_, n) => all[n % all.length]);
    // Opening a connection would give the others a head start.
    await Promise.all(racers.map(({ guard }) => guard.store.write((tx) => sql`select 1`.execute(tx.db))));
    link.delayMs = DELAY_MS;
    return Promise.allSettled(racers.map(act)).finally(() => (link.delayMs = 0));
  };
  const together = async <T>(act: Parameters<typeof race<T>>[0], count?: number) =>
    (await race(act, count)).map((result) => {
      if (result.status === "rejected") throw result.reason;
      return result.value;
    });
  /** Each replica learns of the implicit run, which would otherwise stagger them. */
  const warm = () => Promise.all(all.map(({ call }) => call("get_ticket", { id: "17" })));
  return { ...rig, url, all, race, together, warm };
}

describe.skipIf(lacksPostgres())("replicas that race on PostgreSQL", () => {
  it("open one implicit run, send identical calls once, and give one key to one call", async () => {
    const { together, desk, guard } = await replicas();
    const reads = await together(({ call }) => call("get_ticket", { id: "17" }));
    expect((await listRuns(guard.store.db)).items).toMatchObject([{ id: reads[2].run }]);

    await together(({ call }) => call("credit", { id: "A", amount: 1 }));
    expect(desk.sent("credit")).toHaveLength(1);

    const meta = { "readback/idempotency-key": "once" };
    const keyed = await together(({ call }, n) => call("credit", { id: ACCOUNTS[n + 1], amount: 2 }, { meta }));
    expect(sorted(keyed)).toEqual(["denied", "denied", "verified"]);
  });

  it("write to one record in turn, and chain every entry and count once", async () => {
    const { together, warm, desk, guard, all } = await replicas();
    await warm();
    const answers = await together(({ call }, n) => call("credit", { id: "A", amount: n + 1 }));
    expect(sorted(answers)).toEqual(["verified", "verified", "verified"]);
    expect(desk.accounts.A.credit).toBe(6);

    await Promise.all(all.map((each) => each.guard.store.write(async (tx) => tx.audit("test", {}))));
    await together((each) => each.guard.flush());
    expect(await guard.store.snapshot((db) => verifyLog(db, { keys: [], kept: [] }))).toMatchObject({ ok: true });
    const types = (await guard.store.db.selectFrom("audit").select("type").execute()).map(({ type }) => type);
    expect(["call.journaled", "test"].map((type) => types.filter((each) => each === type).length)).toEqual([3, 3]);
  });

  it("overspend no limit, and hold no more calls than may be pending", async () => {
    const config = { approvals: { wait: "0s", max_pending: 2 } };
    const { together, warm, desk } = await replicas({ policy: limit("hold"), config });
    await warm();
    const answers = await together(({ call }, n) => call("credit", { id: ACCOUNTS[n], amount: 10 }), 6);
    expect(sorted(answers)).toEqual(["denied", "denied", "held", "held", "verified", "verified"]);
    expect(desk.sent("credit")).toHaveLength(2);
  });

  it("spend a budget to exactly its limit, beside a call that is held", async () => {
    const rules = [{ id: "mail", tools: ["desk.credit"], when: "args.id == 'F'", then: "hold" }];
    const { together, warm, desk } = await replicas({ policy: { ...limit("deny"), rules } });
    await warm();
    const answers = await together(({ call }, n) => call("credit", { id: ACCOUNTS[n], amount: n < 5 ? 12.5 : 0 }), 6);
    expect(sorted(answers)).toEqual(["denied", "denied", "denied", "held", "verified", "verified"]);
    expect(desk.sent("credit")).toHaveLength(2);
  });

  it("undo a write once, whether they are asked for the call or for its run", async () => {
    const { race, run, desk } = await replicas({ adapter: undoable() });
    const task = await run();
    const { id } = await task.call("credit", { id: "A", amount: 5 });
    await race<unknown>(
      ({ guard }, n) => (n < 3 ? guard.undoCall(id, person("first")) : guard.undoRun(task.id, person("first"))),
      6,
    );
    expect(desk.sent("credit").map(({ amount }) => amount)).toEqual([5, -5]);
  });

  it("send a call once that two runs have deferred, while each is finished three times", async () => {
    const rules = [{ id: "later", tools: ["desk.credit"], then: "defer" }];
    const { together, run, desk } = await replicas({ policy: { rules, ...limit("deny") } });
    const tasks = [await run(), await run()];
    for (const task of tasks) await task.call("credit", { id: "A", amount: 5 });
    const verdicts = await together(({ guard }, n) => guard.finishRun(tasks[n % 2].id), 6);
    expect(verdicts.map(({ passed }) => passed)).toEqual(Array(6).fill(true));
    expect(desk.sent("credit")).toHaveLength(1);
  });

  it("number a run's messages in turn, within their bound, and index each call once", async () => {
    const { race, together, run, guard } = await replicas({ config: { bounds: { history: 2 } } });
    const { id, call } = await run();
    const said = [{ role: "user" as const, text: "yes" }];
    expect(wins(await race((each) => each.guard.postMessages(id, said, person("workflow"))))).toBe(2);

    await call("credit", { id: "A", amount: 1 });
    await together((each) => catchUp(each.guard));
    const figures = await guard.store.db.selectFrom("figures").select("count").execute();
    expect(new Set(figures.map(({ count }) => count))).toEqual(new Set([1]));
  });

  it("supersede each write but the last", async () => {
    const { together, warm, stored } = await replicas();
    await warm();
    const answers = await together(({ call }, n) => call("update_ticket", { id: "17", status: `step ${n}` }));
    const calls = await Promise.all(answers.map(({ id }) => stored(id)));
    expect(calls.filter(({ supersededBy }) => supersededBy === undefined)).toHaveLength(1);
  });

  it("resolve each of many incidents once, in whatever order they are named", async () => {
    const { together, call, desk, incidents } = await replicas();
    desk.fail("credit", "drop_write", "drop_write", "drop_write");
    for (const id of ACCOUNTS.slice(0, 3)) await call("credit", { id, amount: 1 });
    const ids = (await incidents()).map(({ id }) => id);
    expect(ids).toHaveLength(3);
    const results = await together(({ guard }, n) =>
      guard.resolveMany(n ? ids : ids.toReversed(), person("first"), "not_applied"),
    );
    expect(results.flatMap(({ resolved }) => resolved.map(({ id }) => id)).sort()).toEqual(ids.toSorted());
  });

  it("renew no lease of a call that was held while the renewal waited for its row", async () => {
    const { call, guard, stored } = await replicas();
    const { id } = await call("send_email", { to: "a" });
    const { dueAt } = await stored(id);
    const set = (db: Db, owner: string | null) => db.updateTable("calls").set({ owner }).where("id", "=", id).execute();
    await set(guard.store.db, "one");
    const waiting = sql`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
    const { renewal } = await guard.store.write(async (tx) => {
      await set(tx.db, null);
      const renewal = guard.store.write((other) => renewLeases(other, [{ id, owner: "one" }], 1));
      await eventually(async () => (await waiting.execute(guard.store.db)).rows.length > 0);
      return { renewal };
    });
    expect(await renewal).toEqual(new Set());
    expect((await stored(id)).dueAt).toBe(dueAt);
  });

  it("count every vote once, run an approved call once, and hand its result over once", async () => {
    const rules = [{ id: "two", tools: ["desk.credit"], when: "true", then: "hold", quorum: 2 }];
    const { race, together, call, desk, approval, stored } = await replicas({ policy: { rules } });
    const twice = await call("credit", { id: "B", amount: 1 });
    expect(wins(await race(({ guard }) => guard.decide(twice.approval!, person("first"), "approve")))).toBe(1);

    const held = await call("credit", { id: "A", amount: 1 });
    await together(({ guard }, n) => guard.decide(held.approval!, person(n ? "first" : "second"), "approve"), 2);
    expect((await approval(held.approval)).votes).toHaveLength(2);
    await eventually(async () => (await stored(held.id)).state === "answered");
    const answers = await together((each) => each.call("credit", { id: "A", amount: 1 }));
    expect(answers.flatMap(({ repeat_of }) => repeat_of ?? [])).toEqual([held.id, held.id]);
    expect(desk.sent("credit")).toHaveLength(1);
  });

  it("open one incident for a tool's refusals, and resolve it once", async () => {
    const adapter = ADAPTER.replace(/( {2}credit:\n {4}effect: write\n) {4}verify: .*/, "$1    verify: none");
    const { race, together, warm, desk, incidents } = await replicas({ adapter });
    await warm();
    desk.fail("credit", "refuse", "refuse", "refuse");
    await together(({ call }, n) => call("credit", { id: ACCOUNTS[n], amount: 1 }));
    const open = await incidents();
    expect(open.map(({ calls }) => calls?.length)).toEqual([3]);
    expect(wins(await race(({ guard }) => guard.resolve(open[0].id, person("first"), "not_applied")))).toBe(1);
  });

  it("leave no call open in a run that has finished, and give it one verdict", async () => {
    const { together, run, guard } = await replicas();
    const { id, token } = await run();
    const caller = (await guard.callerForToken(token))!;
    await together<unknown>(
      (each, n) => (n < 2 ? each.guard.finishRun(id) : each.call("send_email", { to: `n${n}` }, { caller })),
      6,
    );
    expect(await guard.store.write((tx) => openCalls(tx, id))).toEqual([]);
    await guard.flush();
    expect(
      await guard.store.db.selectFrom("audit").select("seq").where("type", "=", "run.finished").execute(),
    ).toHaveLength(1);
  });

  it("each take different due work, a message or a lost answer, and lose a lease to one", async () => {
    const { together, call, guard, all } = await replicas();
    const { store } = guard;
    const { id } = await call("send_email", { to: "a" });
    const later = store.now() + 400 * 86_400_000;
    await store.write(async (tx) => {
      await enqueue(tx, "channel", { id: "message", event: { data: { id } } } as never);
      await addLostAnswer(tx, id, ["key"]);
    });
    const taken = async (work: Parameters<typeof store.write<unknown[]>>[0]) =>
      (await together((each) => each.guard.store.write(work))).flat();
    expect(await taken((tx) => claimDue(tx, "channel", 10, 60_000))).toHaveLength(1);
    expect(await taken((tx) => takeLostAnswers(tx, ["key"], { prefix: "none", key: "" }))).toEqual([id]);
    const leased = await taken(async (tx) => {
      const due = await dueCalls(tx, "open", later, 10);
      for (const each of due) await saveCall(tx, { ...each, owner: "first", dueAt: later + 1 } as never);
      return due;
    });
    expect(leased).toHaveLength(1);

    const copy = (await findCall(store, id))!;
    const kept = await together((each, n) =>
      each.guard.store.write((tx) => saveCall(tx, { ...copy, owner: `n${n}` } as never, "first")),
    );
    expect(kept.filter(Boolean)).toHaveLength(1);

    // Keys that are added while a call ends would never be freed.
    await store.write((tx) => takeLocks(tx, id, ["old"]));
    await together(
      (_, n) =>
        all[n].guard.store.write(async (tx) => {
          if (n === 0) await addLocks(tx, id, ["new"]);
          else if (await findCall(tx, id)) await releaseLocks(tx, id);
        }),
      2,
    );
    expect(await store.db.selectFrom("locks").selectAll().execute()).toEqual([]);
  });

  it("do not wait for another record's rows, or for the audit chain", async () => {
    const { call, url, guard } = await replicas({ policy: limit("deny") });
    await call("credit", { id: "A", amount: 1 });
    const other = new pg.Client(url);
    await other.connect();
    onTestFinished(() => other.end());
    await other.query("begin; select from meta for update; select from calls for update; lock audit, figures");
    expect((await call("credit", { id: "B", amount: 1 })).outcome).toBe("verified");
    await other.query("rollback");
    const answered = guard.store.db.selectFrom("audit").select("seq").where("type", "=", "call.answered");
    await eventually(async () => (await answered.execute()).length === 2);
  });

  it("chain what a dead process left pending", async () => {
    const { guard } = await replicas();
    const doc = JSON.stringify({ at: 1, entries: [{ type: "orphan", data: "{}" }] });
    await guard.store.db.insertInto("audit_pending").values({ doc }).execute();
    await eventually(() =>
      guard.store.db.selectFrom("audit").select("seq").where("type", "=", "orphan").executeTakeFirst(),
    );
  });

  it("run a job again after a deadlock, or on the server's time if their own clock has jumped", async () => {
    let skewMs = 0;
    const clock = { ...systemClock, now: () => Date.now() + skewMs };
    const store = await openStore({ kind: "postgres", url: await freshDatabase() }, { clock });
    onTestFinished(() => store.close());
    let holding = 0;
    const cross = (first: string, second: string) =>
      store.write(async (tx) => {
        await tx.lock(first);
        await sql`select 1`.execute(tx.db);
        holding++;
        await eventually(() => holding >= 2);
        await tx.lock(second);
      });
    await Promise.all([cross("a", "b"), cross("b", "a")]);
    expect(holding).toBe(3);

    skewMs = 3_600_000;
    const now = await store.write((tx) => sql`select 1`.execute(tx.db).then(() => tx.now));
    expect(Math.abs(now - Date.now())).toBeLessThan(60_000);
  });

  it.skipIf(lacksPgbouncer())("keep their promises behind PgBouncer in transaction mode", async () => {
    const { together, desk, guard } = await replicas({ policy: limit("deny") }, behindPgbouncer);
    await together(({ call }, n) => call("credit", { id: ACCOUNTS[Math.floor(n / 2)], amount: 10 }), 12);
    expect(new Set(desk.sent("credit").map(({ id }) => id)).size).toBe(2);
    expect(desk.sent("credit")).toHaveLength(2);
    expect((await listCalls(guard.store.db, { outcome: "failed" })).items).toEqual([]);
    await guard.flush();
    expect(await guard.store.snapshot((db) => verifyLog(db, { keys: [], kept: [] }))).toMatchObject({ ok: true });
  });
});
