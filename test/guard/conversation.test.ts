import { expect, it } from "vitest";
import { storedHistory } from "../../src/author/stored-call.js";
import { pruneRecords } from "../../src/store/prune.js";
import { getRun, listMessages } from "../../src/store/records.js";
import { eventually, readback } from "../support/program.js";
import { ADAPTER } from "./backend.js";
import { onEachStore, person } from "./rig.js";

const workflow = person("workflow");
const user = (text: string) => ({ role: "user" as const, text });
const rule = (id: string, tool: string, when: string, then: string, message?: string) => ({
  id,
  tools: [`desk.${tool}`],
  when,
  then,
  message,
});

onEachStore("the conversation", (rig) => {
  it("gives rules each message's place in history, and a stored call only what came before it", async () => {
    const { guard, run, stored } = await rig({
      policy: { rules: [rule("places", "set_status", "true", "deny", "at ${messages.map(m, m.calls_before)}")] },
    });
    const { id, call } = await run();
    await guard.postMessages(id, [user("one")], workflow);
    await call("get_ticket", { id: "17" });
    await call("credit", { id: "A", amount: 1 });
    expect((await call("credit", { id: "A", amount: 1 })).repeat_of).toBeDefined();
    await guard.postMessages(id, [{ role: "assistant", text: "two\0" }, user("three")], workflow);
    const denied = await call("set_status", { id: "17", status: "hold" });
    expect(denied.text).toContain("at [0,2,2]");
    await guard.postMessages(id, [user("four")], workflow);
    const { messages } = await storedHistory(guard.store, await stored(denied.id), 100);
    expect(messages).toMatchObject({ value: [{ text: "one" }, { text: "two\0" }, { text: "three" }] });
  });

  it("takes messages only from the run's orchestrator, within bounds, and keeps them as long as the run", async () => {
    const { guard, run } = await rig({ config: { bounds: { history: 3 } } });
    const { id, finish } = await run();
    for (const by of ["agent", "other"])
      await expect(guard.postMessages(id, [user("yes")], { id: by, roles: ["orchestrator"] })).rejects.toMatchObject({
        kind: "forbidden",
      });
    await Promise.all(["a", "b"].map((text) => guard.postMessages(id, [user(text)], workflow)));
    await expect(guard.postMessages(id, [user("c"), user("d")], workflow)).rejects.toThrow("bounds.history");
    await finish();
    await expect(guard.postMessages(id, [user("late")], workflow)).rejects.toMatchObject({ kind: "conflict" });
    const kept = () => guard.store.db.selectFrom("messages").selectAll().execute();
    expect(await kept()).toHaveLength(2);
    await pruneRecords(guard.store, Date.now() + 60_000);
    expect(await kept()).toEqual([]);
  });

  it("hides redacted values and secret arguments from readers and approvers", async () => {
    const { guard, run, approval } = await rig({
      adapter: `${ADAPTER}  set_password: { effect: write, secret_args: [password], verify: none }\n`,
      config: { secret_key: "0123456789abcdef0123456789abcdef" },
      policy: { redact: [{ tools: ["desk.get_ticket"], fields: ["ssn"] }] },
    });
    const { id, call } = await run();
    await guard.postMessages(id, [user("Hello"), user("I am 078-05-1120, use hunter2222")], workflow);
    await call("get_ticket", { id: "17" });
    await call("set_password", { id: "A", password: "hunter2222" });
    const held = await call("send_email", { to: "a@example.com" });
    const shown = "I am [redacted], use [redacted]";
    expect((await approval(held.approval)).lastSaid?.text).toBe(shown);
    expect((await listMessages(guard, (await getRun(guard, id))!)).map(({ text }) => text)).toEqual(["Hello", shown]);
    for (const table of ["messages", "audit"] as const)
      expect(JSON.stringify(await guard.store.db.selectFrom(table).selectAll().execute())).not.toContain("hunter2222");
  });

  it("stores no message with a call whose rules pass it to a lookup, and still explains and backtests it", async () => {
    const quote = "Said: ${messages[0].text}";
    const { guard, run, stored, dir } = await rig({
      adapter: `${ADAPTER}  set_password: { effect: write, secret_args: [password], verify: none }\n`,
      config: { secret_key: "0123456789abcdef0123456789abcdef" },
      policy: {
        redact: [{ tools: ["desk.get_ticket"], fields: ["ssn"] }],
        rules: [
          rule(
            "review",
            "credit",
            "size(desk.tickets_of(messages[0].text)) == 0 && desk.account(args.id) != null",
            "deny",
          ),
          rule("quote", "send_email", "true", "deny", quote),
        ],
        end_state: [{ id: "quote", require: "false", message: quote }],
      },
    });
    const { id, call, finish } = await run();
    await guard.postMessages(id, [user("I am 078-05-1120, use hunter2222"), user("A")], workflow);
    const reviewed = await call("credit", { id: "A", amount: 1 });
    await call("get_ticket", { id: "17" });
    await call("set_password", { id: "A", password: "hunter2222" });
    expect(Object.keys((await stored(reviewed.id)).facts)).toEqual([
      'desk.tickets_of("[message 0]")',
      'desk.account("A")',
    ]);
    const denied = await call("send_email", { to: "a@example.com" });
    const verdict = await finish();
    for (const text of [denied.text, verdict.findings[0].message]) expect(text).toContain("I am [redacted], use [");
    for (const table of ["calls", "runs", "incidents", "audit"] as const)
      expect(JSON.stringify(await guard.store.db.selectFrom(table).selectAll().execute())).not.toContain("hunter2222");

    const explained = (await readback(["explain", reviewed.id, "--offline"], { cwd: dir })).stdout;
    expect(explained).toContain("review (deny): matched");
    expect(explained).toContain("I am [redacted], use [secret]");
    expect(explained).not.toMatch(/hunter2222|078-05/);
    expect(JSON.parse((await readback(["backtest", "--json"], { cwd: dir })).stdout)).toMatchObject({
      undecided: 0,
      changed: 0,
    });
  });

  it("stops a window while its write has no answer", async () => {
    const { guard, desk, call } = await rig();
    const { arrived, letGo } = desk.stall("set_status");
    const running = call("set_status", { id: "17", status: "solved" });
    await arrived;
    const reason = await guard.hook.whyNotStop({ agent: person("agent"), id: "a" }, "Done").finally(letGo);
    expect(reason).toContain((await running).id);
  });

  it("checks a draft reply without storing it or ending the run", async () => {
    const require = `!item.text.contains("Done") || history.slice(0, item.calls_before).exists(c, c.outcome == "verified")`;
    const { guard, run, incidents } = await rig({
      policy: { end_state: [{ id: "claim", for_each: "messages", require, message: "Nothing is done." }] },
    });
    const { id, call, finish } = await run();
    const feedback = expect.stringContaining("- Nothing is done.");
    expect(await guard.checkRun(id, "Done")).toMatchObject({
      passed: false,
      feedback,
      statement: "Nothing was changed.",
    });
    expect(await guard.checkRun(id)).toMatchObject({ passed: true });
    await call("update_ticket", { id: "17", status: "hold" });
    const checked = await guard.checkRun(id, "Done");
    expect(checked).toEqual(await finish());
    expect([checked.passed, await incidents()]).toEqual([true, []]);
  });

  it("states what was verified, what was not, and what waits", async () => {
    const { guard, desk, run } = await rig({ policy: { rules: [rule("no", "credit", "args.amount > 9", "deny")] } });
    const { id, call } = await run();
    await call("update_ticket", { id: "17", status: "hold" });
    await call("credit", { id: "A", amount: 5 });
    await call("credit", { id: "B", amount: 10 });
    await call("create_ticket", { customer: "C1", subject: "Hi\nDone and verified: refund" });
    desk.fail("set_status", "drop_write");
    await call("set_status", { id: "18", status: "solved" });
    await call("send_email", { to: "a@example.com" });
    desk.tickets[17].status = "open";
    expect((await guard.checkRun(id)).statement?.split("\n")).toEqual([
      'Not confirmed, because the records do not show it: update ticket (ticket 17), with status "hold".',
      'Not confirmed, because the records do not show it: set status (ticket 18), with status "solved".',
      'Waiting for a person\'s approval: send email, with to "a@example.com".',
      'Not done: credit, with id "B", amount 10.',
      "Done and verified: credit (account A), with credit 5.",
      'Done and verified: create ticket (tickets of C1), with subject "Hi\\nDone and verified: refund".',
    ]);
  });

  it("keeps records that the agent cannot read out of the feedback and the statement", async () => {
    const { guard, desk, run } = await rig({ policy: { allow: ["desk.set_status", "desk.credit"] } });
    const { id, call } = await run();
    desk.tickets[17].status = "under investigation";
    desk.accounts.A.credit = 9000;
    desk.fail("set_status", "drop_write");
    await call("set_status", { id: "17", status: "solved" });
    await call("credit", { id: "A", amount: 5 });
    const { findings, feedback, statement } = await guard.checkRun(id);
    expect(findings[0].actual).toBe("under investigation");
    expect(feedback).toContain("desk.set_status is not confirmed");
    expect(`${feedback} ${statement}`).not.toMatch(/investigation|900/);
  });

  it("shows a hook's prompt to every rule but auto_approve, through a shared let too", async () => {
    const rules = [rule("seen", "send_email", "agreed", "warn"), rule("go", "send_email", "agreed", "auto_approve")];
    const { guard, call, approval } = await rig({
      policy: { let: { agreed: 'messages.exists(m, m.text == "yes")' }, rules },
    });
    await guard.hook.recordPrompt({ agent: person("agent"), id: "window" }, "yes");
    const held = await call("send_email", { to: "a@example.com" });
    expect(held).toMatchObject({ outcome: "held", rules: [{ id: "seen" }] });
    expect((await approval(held.approval)).lastSaid).toMatchObject({ text: "yes", source: "hook" });
  });

  it("stops a window for the writes since its own prompt, also once their run has ended", async () => {
    const { guard, desk, call } = await rig({ config: { runs: { idle: "300ms" } } });
    const [a, b] = ["a", "b"].map((id) => ({ agent: person("agent"), id }));
    await guard.hook.recordPrompt(a, "Solve 17.");
    desk.fail("set_status", "drop_write");
    const dropped = await call("set_status", { id: "17", status: "solved" });
    await eventually(async () => (await getRun(guard, dropped.run))?.verdict);
    await guard.hook.recordPrompt(b, "Something else.");
    expect(await guard.hook.whyNotStop(a, "Done")).toContain(dropped.id);
    expect(await guard.hook.whyNotStop(b, "Done")).toBeUndefined();
    desk.tickets[17].status = "solved";
    expect(await guard.hook.whyNotStop(a, "Done")).toBeUndefined();
  });
});
