import { expect, it } from "vitest";
import { getCall } from "../../src/store/records.js";
import { ADAPTER } from "./backend.js";
import { onEachStore } from "./rig.js";

const SSN = "078-05-1120";
const withTools = (tools: string, lookups = "") => ADAPTER.replace("\ntools:\n", `\n${lookups}\ntools:\n`) + tools;
const redacting = (tool: string, field: string) => [{ tools: [`desk.${tool}`], fields: [field] }];

onEachStore("a redacted field", (rig) => {
  it("stays out of a rule's message, a hold's summary and the console when only a lookup read it", async () => {
    const { call, approval, guard } = await rig({
      adapter: ADAPTER.replace("verify: none", "verify: none, summary: \"Mail ${ticket('18').ssn}\""),
      policy: {
        redact: redacting("get_ticket", "ssn"),
        rules: [
          { id: "quotes", tools: ["desk.get_account"], then: "deny", message: "Not for ${desk.ticket('17').ssn}." },
          { id: "breaks", tools: ["desk.credit"], then: "deny", when: "timestamp(desk.ticket('17').ssn) < now" },
        ],
      },
    });
    const answers = [await call("get_account", { id: "A" }), await call("credit", { id: "A", amount: 1 })];
    expect(answers[0].text).toContain("Not for [redacted].");
    expect((await approval((await call("send_email", { to: "a" })).approval)).summary).toBe("Mail [redacted]");
    const audited = await guard.store.db.selectFrom("audit").select("data").execute();
    const page = JSON.stringify((await getCall(guard, answers[0].id))?.facts);
    expect(page).toContain("[redacted]");
    expect(JSON.stringify([answers, audited, page])).not.toContain(SSN);
  });

  it("is still found after a lookup has selected the part that holds it", async () => {
    const { run, desk, approval, incidents } = await rig({
      adapter: withTools(
        `  set_password: { effect: irreversible, verify: [{ read: first_of("C1"), gone: true }] }`,
        `  first_of(c): { tool: search_tickets, args: { customer: "\${c}" }, select: "result.items[0]" }`,
      ),
      policy: { redact: redacting("search_tickets", "items.ssn") },
    });
    const { call, finish } = await run({ end_state: [{ require: "desk.first_of('C1').ssn == ''" }] });
    const { previews } = await approval((await call("set_password", { id: "A" })).approval);
    expect(previews).toMatchObject([{ now: { id: "17", ssn: "[redacted]" } }]);
    await call("create_ticket", { customer: "C1", subject: "New" });
    expect(desk.sent("create_ticket")).toHaveLength(1);
    expect(JSON.stringify([await finish(), await incidents()])).not.toContain(SSN);
  });

  it("stays out of a finding whose lookup got it from another lookup", async () => {
    const options = {
      adapter: withTools(
        `  set_password: { effect: write, verify: [{ read: owner(args.id), gone: true }] }`,
        `  owner(id): { tool: get_account, args: { id: "\${id}" }, select: "ticket('17')" }`,
      ),
    };
    for (const policy of [{ redact: redacting("get_ticket", "ssn") }, { allow: ["desk.set_*", "desk.get_account"] }]) {
      const answer = await (await rig({ ...options, policy })).call("set_password", { id: "A" });
      expect(answer.outcome).toBe("mismatch");
      expect(JSON.stringify(answer)).not.toContain(SSN);
    }
  });
});

onEachStore("a secret argument", (rig) => {
  it.each([["secret"], [Array.from({ length: 12 }, () => "e")]])(
    "that is spelt like the mark that replaces it is masked once: %j",
    async (password) => {
      const { call, stored, guard } = await rig({
        adapter: withTools("  set_password: { effect: write, secret_args: [password], verify: none }"),
        config: { secret_key: "k".repeat(32) },
      });
      const { id } = await call("set_password", { id: "A", password });
      expect([(await stored(id)).args.password].flat()[0]).toBe("[secret]");
      const read = await call("get_account", { id: "B" });
      await guard.flush();
      expect((await stored(read.id)).outcome).toBe("ok");
    },
  );
});
