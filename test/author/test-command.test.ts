import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { junitXml } from "../../src/author/junit.js";
import { runTests } from "../../src/author/run-tests.js";
import { folder, readback, ROOT } from "../support/program.js";

const HELPDESK = join(ROOT, "examples/helpdesk/readback.yaml");

const FILES = {
  "readback.yaml": {
    upstreams: { desk: { command: "no-such-program", env: { TOKEN: "${NOT_SET_ANYWHERE}" }, adapter: "desk.yaml" } },
    identities: { bot: { key: "${NOT_SET_EITHER}", roles: ["agent", "support"] } },
    policies: ["policies"],
  },
  "desk.yaml": `
errors: [{ when: result.ok == false, class: precondition_failed }]
lookups:
  ticket(id): { tool: get, args: { id: "\${id}" } }
tools:
  get: { effect: read }
  close:
    effect: write
    verify: [{ read: ticket(args.id), expect: { status: closed }, may_change: [] }]
`,
  "policies/desk.yaml": `
for: [support]
allow: [desk.close]
rules:
  - { id: vip, tools: [desk.close], when: desk.ticket(args.id).owner.vip, then: deny, message: Ask a manager. }
  - { id: forced, tools: [desk.close], when: args.force == true, then: deny }
`,
};
const SHARED = { call: "desk.close", args: { id: 17 } };
const TICKET = { "desk.ticket('17')": { status: "open", owner: { vip: false, name: "Al" } } };
const VIP = { facts: { "ticket(17)": { owner: { vip: true } } } };

const project = (tests: object | string) => folder({ ...FILES, "policies/desk.test.yaml": tests });
const run = (tests: object | string) => runTests([], join(project(tests), "readback.yaml"));
const failuresOf = (one: object, shared: object = {}) =>
  run({ ...SHARED, facts: TICKET, ...shared, cases: [{ name: "it", ...one }] }).files[0]!.cases[0]!.failures;

describe("a test case", () => {
  it.each<[string, object]>([
    ["takes a fact in any spelling", { expect: "allow" }],
    ["lays its facts over the file's", { ...VIP, expect: "deny", rules: "vip", message: "manager" }],
    ["can remove a field", { facts: { ticket: { owner: "(absent)" } }, expect: "deny", errors: "vip" }],
    ["overlooks an error beside a real denial", { unreadable: "ticket", args: { force: true }, expect: "deny" }],
    ["is about the agent that it names", { agent: { id: "other" }, expect: "hidden" }],
    ["reads a write back", { after: { ticket: { status: "closed" } }, expect: "verified" }],
    ["sees a dropped write", { expect: "mismatch", findings: { kind: "missing_effect", actual: "open" } }],
    ["settles a lost reply by reading", { reply: "lost", after: { ticket: { status: "closed" } }, expect: "verified" }],
    ["takes a refusal with no change as failed", { reply: { result: { ok: false } }, expect: "failed" }],
    ["classifies by the adapter", { reply: { result: { ok: false } }, expect: "precondition_failed" }],
    ["classifies an HTTP error", { reply: { http_error: { status: 429 } }, expect: "rate_limited" }],
    ["tells the effect", { call: "desk.wipe", expect: "irreversible" }],
  ])("%s", (_, one) => {
    expect(failuresOf(one)).toEqual([]);
  });

  it.each<[string, object, string]>([
    ["another verdict", { ...VIP, expect: "allow" }, "expected allow, got deny"],
    ["a fact that it does not give", { args: { id: 18 }, expect: "deny" }, "needs the fact desk.ticket(18)"],
    ["a rule that did not fire", { ...VIP, expect: "deny", rules: ["vip", "forced"] }, "forced did not fire"],
    ["a further denial", { ...VIP, args: { force: true }, expect: "deny", rules: "vip" }, "forced fired too"],
    ["a denial that is only an error", { unreadable: "ticket", expect: "deny" }, "vip could not be evaluated"],
    ["an error that is not there", { expect: "allow", errors: "vip" }, "vip was evaluated without an error"],
    ["another message", { ...VIP, expect: "deny", message: "boss" }, 'no message holds "boss"'],
    ["a finding too many", { expect: "mismatch", findings: [] }, "expected the findings"],
    ["another quorum", { expect: "allow", quorum: 2 }, "expected a quorum of 2"],
  ])("fails on %s", (_, one, failure) => {
    expect(failuresOf(one)[0]).toContain(failure);
  });

  it("takes what every group around it gives", () => {
    const inner = { name: "of a VIP", ...VIP, cases: [{ name: "is denied", expect: "deny", rules: "vip" }] };
    const { files } = run({ facts: TICKET, cases: [{ name: "closing", ...SHARED, cases: [inner] }] });
    expect(files[0]!.cases).toMatchObject([{ name: "closing: of a VIP: is denied", failures: [] }]);
  });

  it("is held to the tool's schema and sees its defaults", () => {
    const schemas = { desk: { close: { properties: { id: { type: "number" }, force: { default: true } } } } };
    expect(failuresOf({ expect: "deny", rules: "forced" }, { schemas })).toEqual([]);
    expect(failuresOf({ args: { id: "17" }, expect: "invalid", message: "number" }, { schemas })).toEqual([]);
  });

  it.each([
    ["expect: alow", /5:13.*did you mean "allow"/s],
    ["expect: deny\n    rules: [vipp]", /6:13 {2}there is no rule "vipp".*did you mean "vip"/s],
    ["expect: deny\n    facts: { desk.tiket(1): 1 }", /6:14 {2}there is no lookup.*did you mean "desk.ticket"/s],
    ["expect: deny\n    facts: { ticket(T17): 1 }", /text in quotes/],
    ["expect: deny\n    facts: { ticket(1): 1, ticket('1'): 2 }", /given twice/],
    ["expect: deny\n    used: { budget: 1 }", /there is no limit "budget"/],
    ["expect: deny\n    agent: bott", /did you mean "bot"/],
    ["expect: deny\n    now: noon", /now must be a time/],
    ["expect: hidden\n    call: dsk.close", /did you mean "desk.close"/],
    ["expect: verified\n    rules: [vip]", /"rules" does not go with "expect: verified"/],
    ["expect: not_found", /needs "reply"/],
    ["args: {}", /needs "expect"/],
  ])("with %j is a mistake in the file", (lines, problem) => {
    expect(() => run(`call: desk.close\n\ncases:\n  - name: it\n    ${lines}\n`)).toThrow(problem);
  });
});

describe("readback test", () => {
  const cases = [
    { name: "plain", expect: "allow" },
    { name: "vip", ...VIP, expect: "deny" },
  ];

  it("needs no secrets, and holds coverage to a threshold", async () => {
    const cwd = project({ ...SHARED, facts: TICKET, cases });
    const [met, missed] = await Promise.all(
      ["50", "51"].map((min) => readback(["test", "--min-coverage", min], { cwd })),
    );
    expect([met!.code, missed!.code]).toEqual([0, 1]);
    expect(missed!.stdout).toMatch(
      /1 of 2 rules \(50%\), below the 51% asked for\n.*desk.yaml:6 {2}forced {2}never fires/,
    );
  });

  it("reports a failure as JSON and as JUnit", async () => {
    const cwd = project({ ...SHARED, facts: TICKET, cases: [...cases, { name: "<wrong>", expect: "hold" }] });
    const { code, stdout } = await readback(["test", "--json", "--junit", "out/report.xml"], { cwd });
    expect([code, JSON.parse(stdout)]).toMatchObject([1, { passed: 2, failed: 1 }]);
    const xml = readFileSync(join(cwd, "out/report.xml"), "utf8");
    expect(xml).toContain('<testsuites tests="3" failures="1">');
    expect(xml).toContain('<failure message="expected hold, got allow">');
  });

  it("runs a file that names its own adapters with no readback.yaml, and exits 2 where there are no tests", async () => {
    const cwd = folder();
    const [own, none] = await Promise.all(
      [join(ROOT, "policies/recipes"), "."].map((path) => readback(["test", path], { cwd })),
    );
    expect([own!.code, none!.code]).toEqual([0, 2]);
    expect(none!.stderr).toContain("There is no *.test.yaml");
  });

  it("passes the examples in its manual", () => {
    const blocks = [...readFileSync(join(ROOT, "docs/testing.md"), "utf8").matchAll(/```yaml\n(.*?)```/gs)];
    const dir = folder(Object.fromEntries(blocks.map(([, text], index) => [`${index}.test.yaml`, text])));
    const { files, passed } = runTests([dir], HELPDESK);
    expect(files.flatMap((file) => file.cases.flatMap(({ failures }) => failures))).toEqual([]);
    expect(passed).toBeGreaterThan(5);
  });
});

it("keeps markup and control characters out of a JUnit report", () => {
  const xml = junitXml([{ name: "a&b", cases: [{ name: '"<x>"', failure: "\u001b[0m]]>", tookMs: 1500 }] }]);
  expect(xml).toContain('<testcase name="&quot;&lt;x&gt;&quot;" classname="a&amp;b" time="1.500">');
  expect(xml).toContain(">\\u001b[0m]]&gt;</failure>");
});
