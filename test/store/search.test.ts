import { expect, it } from "vitest";
import { systemClock } from "../../src/base/clock.js";
import { copyStore } from "../../src/store/copy.js";
import { pruneRecords } from "../../src/store/prune.js";
import { searchCalls, searchRuns } from "../../src/store/search/search.js";
import { wordsIn } from "../../src/store/search/words.js";
import { openStore } from "../../src/store/store.js";
import { ADAPTER } from "../guard/backend.js";
import { onEachStore } from "../guard/rig.js";

const adapter = `${ADAPTER}  set_password: { effect: write, verify: none, secret_args: [password] }\n`;
const accounts = { "CUS-17": { credit: 0, owner: "Zoë Byrne", card: "4111-2222" }, "17": { credit: 0 } };

it("takes an id, an amount and a time each as one word", () => {
  expect(wordsIn('See "CUS-17", 17.50 at 09:17 for Ann@Example.com: [redacted] /t/17.')).toEqual(
    "see cus-17 17.50 at 09:17 for ann@example.com t 17".split(" "),
  );
});

onEachStore("search", (rig) => {
  it("finds calls by arguments, records and results, runs by subject, and nothing that is hidden", async () => {
    const { guard, call, change, run } = await rig({ accounts, adapter, config: { secret_key: "k".repeat(40) } });
    const found = async (filter: object) => (await searchCalls(guard, filter)).items.map(({ id }) => id);
    const credit = await call("credit", { id: "CUS-17", amount: 5 });
    const other = await call("credit", { id: "17", amount: 6 });
    const password = await call("set_password", { id: "A", password: "correct horse" });
    const read = await call("get_account", { id: "CUS-17" });
    await run({ subject: { customer: "CUS-17" } });
    await expect.poll(() => found({ q: "cus-17" }), { timeout: 10_000 }).toEqual([read.id, credit.id]);

    expect(await found({ q: "17" })).toEqual([other.id]);
    expect(await found({ q: "byrne ZOË", tool: "desk.credit" })).toEqual([credit.id]);
    expect(await found({ record: "desk.account(17)" })).toEqual([other.id]);
    expect(await found({ q: password.id })).toEqual([password.id]);
    for (const q of ["horse", "secret", "credit", "%", "\0"]) expect(await found({ q })).toEqual([]);
    expect((await searchRuns(guard, { q: "CUS-17" })).items).toHaveLength(1);
    expect((await searchRuns(guard, { q: "17" })).items).toEqual([]);

    expect(await found({ q: "4111-2222" })).toHaveLength(2);
    await change({ "policy.yaml": { allow: ["desk.*"], redact: [{ tools: ["desk.*"], fields: ["card"] }] } });
    expect(await searchCalls(guard, { q: "4111-2222", limit: 1 })).toEqual({ items: [] });
  });

  it("is copied and pruned with the records", async () => {
    const { guard, call } = await rig({ accounts, policy: { rules: [{ id: "no", tools: ["desk.*"], then: "deny" }] } });
    await call("credit", { id: "CUS-17", amount: 5 });
    await expect.poll(async () => (await searchCalls(guard, { q: "CUS-17" })).items).toHaveLength(1);
    await guard.openRun({ agent: "agent", subject: { id: "unindexed" } }, { id: "workflow", roles: ["orchestrator"] });

    const store = await openStore({ kind: "sqlite", path: ":memory:" }, { clock: systemClock });
    await copyStore(guard.store, store);
    const copy = { store, settings: guard.settings, rulebook: guard.rulebook, access: guard.access.bind(guard) };
    expect(await store.db.selectFrom("search_queue").select("source").execute()).toEqual([{ source: "runs" }]);
    expect((await searchCalls(copy, { q: "CUS-17" })).items).toHaveLength(1);
    expect((await searchRuns(copy, { q: "unindexed" })).items).toHaveLength(1);
    await store.close();

    await guard.store.write(({ db }) => db.updateTable("runs").set({ state: "finished" }).execute());
    expect(await pruneRecords(guard.store, Date.now() + 60_000)).toBe(1);
    for (const table of ["search_terms", "search_entries", "figures"] as const)
      expect(await guard.store.db.selectFrom(table).selectAll().execute()).toEqual([]);
  });
});
