import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { systemClock } from "../../src/base/clock.js";
import { silentLog } from "../../src/base/log.js";
import { loadRulebook, loadSettings } from "../../src/config/load.js";
import { openGuard } from "../../src/guard/create.js";
import { RECEIPT_KEY, type Receipt } from "../../src/model/receipt.js";
import { folder, IDENTITIES, readback, ROOT, write } from "../support/program.js";
import { desk } from "./desk.js";

const HELPDESK = join(ROOT, "examples/helpdesk");
const explain = (cwd: string, ...words: string[]) => readback(["explain", ...words], { cwd });

function helpdesk() {
  const dir = folder();
  for (const name of ["adapters", "policies"])
    cpSync(join(HELPDESK, name), join(dir, name), { recursive: true, filter: (path) => !path.includes(".test.") });
  const upstream = (name: string) => ({
    command: process.execPath,
    args: [join(HELPDESK, "server.mjs"), name],
    env: { HELPDESK_DB: join(dir, "helpdesk.db") },
    adapter: `adapters/${name}.yaml`,
  });
  const upstreams = { desk: upstream("desk"), billing: upstream("billing") };
  const { other: _, ...identities } = IDENTITIES;
  write(dir, { "readback.yaml": { upstreams, identities, policies: ["policies"] } });
  return dir;
}

describe("explaining a made-up call", () => {
  const solving = ["desk.update_ticket", "--args", '{id: "17", status: solved}', "--as", "agent", "--offline"];

  it("shows every sub-condition, let and lookup", async () => {
    const { stdout } = await explain(desk(), ...solving, "--given", "{facts: {desk.ticket: {tags: [new, vip, late]}}}");
    expect(stdout).toContain(`vip-stays-open (deny): matched  policy.yaml:6
  when: args.status == "solved" && ticket.tags.exists(t, t == "vip") → true
    args.status == "solved" → true
      args.status → "solved"
    ticket.tags.exists(t, t == "vip") → true
      ticket.tags → ["new","vip","late"]
        ticket → {"tags":["new","vip","late"]}  (let)
          desk.ticket(args.id) → {"tags":["new","vip","late"]}  (lookup)
            args.id → "17"
      t → "new"  (item)
        t == "vip" → false
      t → "vip"  (item)
        t == "vip" → true
  message: Ticket 17 is a VIP's.`);
    expect(stdout).toContain("Verdict: denied");
  });

  it("gives no verdict when a fact is missing, and names the fact", async () => {
    const { stdout } = await explain(desk(), ...solving);
    expect(stdout).toMatch(/Verdict: not known.*\n.*desk.ticket\("17"\) is needed/);
  });

  it("marks what was left out or skipped, and asks for no fact that the verdict did not need", async () => {
    const { stdout } = await explain(desk(), ...solving.with(2, '{id: "17"}'));
    expect(stdout).toContain("args.status → null  (left out)");
    expect(stdout).toContain('ticket.tags.exists(t, t == "vip")  (skipped)');
    expect(stdout).toContain("Verdict: allowed");
  });

  it("shows the item that decides in a long list, and no control character of a record", async () => {
    const tags = ["\u001b[2J", ...Array.from({ length: 50 }, String), "vip"];
    const dir = desk({ "given.json": { facts: { "desk.ticket": { tags } } } });
    const { stdout } = await explain(dir, ...solving, "--given", "given.json");
    expect(stdout).toMatch(/… 46 more\n +t → "vip"/);
    expect(stdout).not.toContain("\u001b");
  });

  it("shows where an error arose", async () => {
    const { stdout } = await explain(desk(), ...solving, "--given", "{facts: {desk.ticket: null}}");
    expect(stdout).toMatch(/vip-stays-open \(deny\): error[^]*error: ticket.tags: ticket is null[^]*Verdict: denied/);
  });

  it("reports a limit's sums and a hold's needs as JSON", async () => {
    const refund = ["desk.refund", "--args", '{"id": "1", "amount": 600}', "--as", "agent", "--offline", "--json"];
    expect(JSON.parse((await explain(desk(), ...refund, "--given", "used: {budget: 400}")).stdout)).toMatchObject({
      verdict: "hold",
      requirements: [{ rule: "large", quorum: 2 }, { rule: "irreversible" }],
      rules: [{ result: "matched" }, { result: "not matched", limit: { used: 400, amount: 600, max: 1000 } }],
    });
  });

  it.each([
    [["desk.refund", "--as", "other"], 0, "No policy for other allows desk.refund"],
    [["desk.refund", "--as", "agent"], 0, '"amount" is required'],
    [["desk.refund"], 2, "--as: agent, other"],
    [["refund", "--as", "agent"], 2, 'did you mean "desk.refund"?'],
    [["desk.refund", "--as", "agent", "--args", "[1]"], 2, "--args:1:1"],
    [["desk.refund", "--as", "agent", "--given", "{fact: {}}"], 2, '"facts"'],
    [["call_0123"], 2, "There is no store"],
  ])("answers %j plainly", async (words, exit, said) => {
    const { code, stdout, stderr } = await explain(desk(), ...words, "--offline");
    expect({ code, said: stdout + stderr }).toEqual({ code: exit, said: expect.stringContaining(said) });
  });

  it("reads lookups from the live system, and never sends the call", async () => {
    const dir = helpdesk();
    const refund = ["billing.refund", "--args", "{order_id: ORD-1045, amount: 12, reason: shipping}", "--json"];
    await explain(dir, ...refund);
    const { verdict, facts } = JSON.parse((await explain(dir, ...refund)).stdout);
    expect(verdict).toBe("allow");
    expect(facts).toMatchObject({ 'billing.order("ORD-1045")': { value: { total: 96, refunded: 0 } } });
  });
});

describe("explaining a stored call", () => {
  const dir = helpdesk();
  const policy = `for: [support]
rules:
  - { id: seen, tools: [billing.refund], then: warn, when: 'history.exists(c, c.tool == "billing.refund")' }`;
  const ids: string[] = [];

  beforeAll(async () => {
    write(dir, { "policies/more.yaml": policy });
    const settings = loadSettings(join(dir, "readback.yaml"));
    const guard = await openGuard(settings, loadRulebook(settings), { log: silentLog, clock: systemClock });
    await guard.start();
    for (const amount of [40, 45, 30]) {
      const args = { order_id: "ORD-1045", amount, reason: "late" };
      const { _meta } = await guard.call({
        caller: { agent: { id: "agent", roles: ["agent", "support"] } },
        name: "refund",
        args,
      });
      ids.push((_meta![RECEIPT_KEY] as unknown as Receipt).id);
    }
    await guard.stop();
  });

  it("uses the facts, the history and the limits of its own time", async () => {
    const [first, second] = await Promise.all(ids.slice(0, 2).map((id) => explain(dir, id, "--offline")));
    expect(first?.stdout).toMatch(/seen \(warn\): not matched[^]*refundable → 96[^]*0 used \+ 40/);
    expect(second?.stdout).toMatch(/seen \(warn\): matched[^]*refundable → 56[^]*40 used \+ 45[^]*is verified/);
  });

  it("saves it as a test that passes, beside the cases and comments that are there, without redacted fields", async () => {
    const file = join(dir, "policies/saved.test.yaml");
    expect(await explain(dir, ids[2]!, "--save", file, "--name", "too much")).toMatchObject({ code: 0 });
    write(dir, { "policies/saved.test.yaml": `# From real calls\n${readFileSync(file, "utf8")}` });
    await explain(dir, ids[0]!, "--save", file, "--offline");
    expect(readFileSync(file, "utf8")).toMatch(/^# From real calls[^]*too much[^]*expect: deny[^]*expect: allow/);
    expect(readFileSync(file, "utf8")).not.toContain("5200828282828210");
    expect(JSON.parse((await readback(["test", "--json"], { cwd: dir })).stdout)).toMatchObject({
      passed: 2,
      failed: 0,
    });
  });

  it("keeps to the files that evaluated the call, unless asked for today's", async () => {
    write(dir, { "policies/more.yaml": policy.replace(/when: .*'/, "when: 'desk.ticket(\"1\") == null'") });
    expect((await explain(dir, ids[0]!, "--offline")).stdout).toContain("Verdict: allowed");
    expect((await explain(dir, ids[0]!, "--offline", "--current")).stdout).toContain(
      'desk.ticket("1") is needed, and was not stored',
    );
  });
});
