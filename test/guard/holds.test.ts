import { expect, it } from "vitest";
import { eventually } from "../support/program.js";
import { ADAPTER } from "./backend.js";
import { onEachStore, person } from "./rig.js";

const DELETE = ["delete_ticket", { id: "17" }] as const;
const BIG = {
  id: "big",
  tools: ["desk.credit"],
  when: "args.amount > 100",
  then: "hold",
  approvers: ["finance"],
  quorum: 2,
};

onEachStore("a hold", (rig) => {
  it("is polled, approved, run with no agent there, and collected once", async () => {
    const { call, desk, approve, approval } = await rig();
    const held = await call(...DELETE);
    expect(held.outcome).toBe("held");
    expect(await approval(held.approval)).toMatchObject({
      summary: "Delete ticket 17",
      previews: [{ now: { status: "open" } }],
    });
    expect(await call(...DELETE)).toMatchObject({ id: held.id, outcome: "held", approval: held.approval });
    await approve(held.approval);
    await eventually(() => !desk.tickets[17]);
    const collected = await call(...DELETE);
    expect([collected.id, collected.outcome, collected.repeat_of]).toEqual([held.id, "verified", undefined]);
    expect((await call(...DELETE)).repeat_of).toBe(held.id);
    expect(desk.sent("delete_ticket")).toHaveLength(1);
  });

  it("keeps its caller waiting with progress, and answers when another process has the decision", async () => {
    const { call, replica } = await rig({ config: { approvals: { wait: "40s" } } });
    const progress: string[] = [];
    const peer = {
      capabilities: {},
      wantsProgress: true,
      notify: (_, { message }) => progress.push(message),
      ask: async () => ({}),
    };
    const answer = call(...DELETE, { peer });
    const [id] = /appr_\w+/.exec(await eventually(() => progress[0]))!;
    await (await replica()).guard.decide(id, person("first"), "approve");
    expect((await answer).outcome).toBe("verified");
  });

  it("runs once on three approvals at once", async () => {
    const { call, desk, guard, replica } = await rig();
    const { approval } = await call(...DELETE);
    const guards = [guard, guard, (await replica()).guard];
    const votes = await Promise.allSettled(
      guards.map((each, n) => each.decide(approval!, person(n ? "second" : "first"), "approve")),
    );
    expect(votes.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
    expect((await call(...DELETE)).outcome).toBe("verified");
    expect(desk.sent("delete_ticket")).toHaveLength(1);
  });

  it("covers its own arguments only", async () => {
    const { call, approve } = await rig();
    const first = await call("send_email", { to: "a", body: "x" });
    await approve(first.approval);
    const changed = await call("send_email", { to: "a", body: "y" });
    expect(changed.outcome).toBe("held");
    expect(changed.approval).not.toBe(first.approval);
    expect((await call("send_email", { to: "a", body: "x" })).outcome).toBe("unverified");
  });

  it("takes a quorum of different people with the role, and never the caller", async () => {
    const { call, approve, guard } = await rig({ policy: { rules: [BIG] } });
    const { approval } = await call("credit", { id: "A", amount: 500 });
    for (const outsider of [
      { id: "ops", roles: ["approver"] },
      { id: "agent", roles: ["approver", "finance"] },
    ]) {
      await expect(guard.decide(approval!, outsider, "approve")).rejects.toMatchObject({ kind: "forbidden" });
    }
    expect((await approve(approval)).status).toBe("pending");
    await expect(approve(approval)).rejects.toMatchObject({ kind: "conflict" });
    expect((await approve(approval, "second")).status).toBe("approved");
    expect((await call("credit", { id: "A", amount: 500 })).outcome).toBe("verified");
  });

  it("of an irreversible tool is for the named approvers alone, unless another rule wants more people", async () => {
    const held = { tools: ["desk.delete_ticket"], then: "hold" };
    const rules = [
      { ...held, id: "finance", approvers: ["finance"] },
      { ...held, id: "two", when: 'args.id == "18"', quorum: 2 },
    ];
    const { call, approve, guard } = await rig({ policy: { rules } });
    const outsider = { id: "ops", roles: ["approver"] };
    const { approval } = await call(...DELETE);
    for (const decision of ["approve", "reject"] as const) {
      await expect(guard.decide(approval!, outsider, decision)).rejects.toMatchObject({ kind: "forbidden" });
    }
    expect((await approve(approval)).status).toBe("approved");

    const wider = (await call("delete_ticket", { id: "18" })).approval;
    expect((await guard.decide(wider!, outsider, "approve")).status).toBe("pending");
    expect((await approve(wider)).status).toBe("approved");
  });

  it("passes a refusal's reason on, and does not ask again within the window", async () => {
    const { call, guard } = await rig();
    const held = await call(...DELETE);
    await guard.decide(held.approval!, person("first"), "reject", "Legal needs it.");
    const answer = await call(...DELETE);
    expect(answer).toMatchObject({ outcome: "rejected", reason: "refused" });
    expect(answer.text).toContain("Legal needs it.");
    expect(await call(...DELETE)).toMatchObject({ outcome: "rejected", repeat_of: held.id });
  });

  it("expires", async () => {
    const { call, approval, approve } = await rig({ config: { approvals: { wait: "30s", expire: "200ms" } } });
    const answer = await call(...DELETE);
    expect(answer).toMatchObject({ outcome: "rejected", reason: "expired" });
    expect((await approval(answer.approval)).status).toBe("expired");
    await expect(approve(answer.approval)).rejects.toMatchObject({ kind: "conflict" });
  });

  it("is stale if what the approver saw has changed", async () => {
    const { call, desk, approve } = await rig();
    const held = await call(...DELETE);
    expect((await call("update_ticket", { id: "17", status: "hold" })).outcome).toBe("verified");
    await approve(held.approval);
    expect(await call(...DELETE)).toMatchObject({ outcome: "rejected", reason: "stale" });
    expect(desk.sent("delete_ticket")).toEqual([]);
  });

  it.each([
    ["deny", "denied"],
    ["hold", "held"],
  ])("meets a %s that was added meanwhile", async (then, outcome) => {
    const { call, desk, approve, change } = await rig();
    const held = await call(...DELETE);
    await change({ "policy.yaml": { allow: ["desk.*"], rules: [{ id: "new", tools: ["desk.delete_ticket"], then }] } });
    await approve(held.approval);
    const answer = await call(...DELETE);
    expect(answer).toMatchObject({ id: held.id, outcome });
    expect(answer.approval !== held.approval).toBe(then === "hold");
    expect(desk.sent("delete_ticket")).toEqual([]);
  });

  it("is withdrawn if its caller leaves before hearing of it", async () => {
    const { call, guard } = await rig({ config: { approvals: { wait: "40s" } } });
    const cancel = new AbortController();
    const answer = call(...DELETE, { signal: cancel.signal });
    await eventually(() => guard.store.db.selectFrom("approvals").select("id").executeTakeFirst());
    cancel.abort();
    expect(await answer).toMatchObject({ outcome: "rejected", reason: "withdrawn" });
  });

  it("is refused past the agent's cap", async () => {
    const { call } = await rig({ config: { approvals: { wait: "0s", max_pending: 2 } } });
    const answers = await Promise.all(["a", "b", "c", "d"].map((to) => call("send_email", { to })));
    expect(answers.map(({ outcome }) => outcome).sort()).toEqual(["denied", "denied", "held", "held"]);
  });

  it("can be put on a read", async () => {
    const { call, approve } = await rig({
      policy: { rules: [{ id: "ask", tools: ["desk.get_account"], then: "hold" }] },
    });
    await approve((await call("get_account", { id: "A" })).approval);
    expect(await call("get_account", { id: "A" })).toMatchObject({ outcome: "ok", text: '{"credit":0}' });
    expect((await call("get_account", { id: "A" })).outcome).toBe("held");
  });

  it("keeps secret arguments and redacted fields out of the store's plain text and the approval", async () => {
    const adapter = `${ADAPTER}  set_password:
    effect: irreversible
    secret_args: [password]
    summary: Set \${args.password}
    verify: [{ read: account(args.id), expect: { password: "\${args.password}" } }]`;
    const policy = { redact: [{ tools: ["desk.get_ticket"], fields: ["ssn"] }] };
    const { call, desk, approve, approval, guard, replica } = await rig({
      adapter,
      policy,
      config: { secret_key: "k".repeat(32) },
    });
    const args = { id: "A", password: "correct horse" };
    const held = await call("set_password", args);
    await (await replica()).guard.decide(held.approval!, person("first"), "approve");
    expect((await call("set_password", args)).outcome).toBe("verified");
    expect(desk.accounts.A.password).toBe("correct horse");
    for (const table of ["calls", "approvals", "audit"] as const) {
      expect(JSON.stringify(await guard.store.db.selectFrom(table).selectAll().execute())).not.toContain("horse");
    }
    const deleting = await call(...DELETE);
    expect(JSON.stringify(await approval(deleting.approval))).not.toContain("078-05");
    await approve(deleting.approval);
    expect((await call(...DELETE)).outcome).toBe("verified");
  });

  it("is named on the receipt in shadow mode, though no rule asks for it", async () => {
    const { call } = await rig({ config: { mode: "shadow" }, policy: { rules: [] } });
    expect(await call(...DELETE)).toMatchObject({ outcome: "verified", rules: [{ id: "irreversible", then: "hold" }] });
  });

  it("is only recorded in shadow mode", async () => {
    const { call } = await rig({
      config: { mode: "shadow" },
      policy: { rules: [{ id: "never", tools: ["desk.*"], then: "deny" }] },
    });
    expect(await call(...DELETE)).toMatchObject({
      outcome: "verified",
      mode: "shadow",
      rules: [{ id: "never" }],
      claims: { safe: false },
    });
    expect(await call("get_account", { id: "A" })).toMatchObject({ outcome: "ok", mode: "shadow" });
  });
});

onEachStore("beside rechecks that hang", (rig) => {
  it("an approved call runs at once", async () => {
    const { call, desk, approve, guard } = await rig({ adapter: ADAPTER.replace("recheck: [300ms]", "recheck: [1h]") });
    const ids = Array.from({ length: 64 }, (_, index) => `T${index}`);
    for (const id of ids) desk.tickets[id] = { id, status: "open" };
    const held = await call("send_email", { to: "someone" });
    await Promise.all(ids.map((id) => call("set_status", { id, status: "hold" })));
    let [hanging, letGo] = [0, () => {}];
    const gate = new Promise<void>((resolve) => (letGo = resolve));
    desk.fail("get_ticket", ...ids.map(() => () => (hanging++, gate)));
    await guard.store.write(({ db }) =>
      db.updateTable("calls").set({ due_at: 1 }).where("state", "=", "answered").execute(),
    );
    await eventually(() => hanging === ids.length);
    await approve(held.approval);
    await eventually(() => desk.sent("send_email").length === 1, 10_000).finally(letGo);
  });
});
