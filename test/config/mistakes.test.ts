import { describe, expect, it } from "vitest";
import { ADAPTER, CONFIG, load, refusal, underlined } from "./project.js";

type Mistake = [what: string, text: string, line: number, underlined: string, says: string];

const rule = (lines: string) => `rules:\n  - id: r\n    tools: desk.*\n    then: deny\n    ${lines}\n`;
const write = (lines: string) => `${ADAPTER}  put:\n    effect: write\n    ${lines}\n`;

const POLICY: Mistake[] = [
  ["a misspelt key", "alow: desk.*", 1, "alow", 'did you mean "allow"?'],
  ["a misspelt needed key", "rules: { id: r, tools: a, thn: deny }", 1, "thn", 'did you mean "then"?'],
  ["a misspelt action", "rules: { id: r, tools: a, then: dney }", 1, "dney", 'did you mean "deny"?'],
  ["a missing key", "rules:\n  - id: r\n    then: deny", 2, "id: r", 'needs "tools"'],
  ["a doubled key", "allow: a\nallow: b", 2, "allow", "given twice"],
  ["a doubled id", `${rule("")}  - { id: r, tools: a, then: warn }`, 6, "r", "used on line 2"],
  ["a bare negation", rule("when: !args.a && args.b"), 5, "!args.a && args.b", "in quotes"],
  ["a negation with a space", rule("when: ! args.a"), 5, "! args.a", "in quotes"],
  ["a negation of a call", rule('when: !has(args.a) || args.b == "x"'), 5, "!", "in quotes"],
  ["a bare conditional", rule("when: args.a ? true : false"), 5, "a", "in quotes"],
  ["a bare ${…} in braces", "rules: { id: r, tools: a, then: deny, message: ${tool} }", 1, "${tool}", "in quotes"],
  ["a comma in braces", "rules: { id: r, tools: a, then: deny, message: No, never }", 1, "never", "in quotes"],
  ["a # in a message", rule("message: See ticket #17 first"), 5, "#", "in quotes"],
  ["a leading star", "allow: [*.get]", 1, "*.get", "in quotes"],
  ["curly quotes", "allow: [“desk.*”]", 1, "“desk.*”", "straight quotes"],
  ["a list with no brackets", "allow: desk.a, desk.b", 1, "desk.a, desk.b", "[a, b]"],
  ["a tab", "rules:\n\t- id: r", 2, "\t", "use spaces"],
  ["a no-break space", "let:\n\u00A0\u00A0a: 1", 2, "\u00A0\u00A0a", "ordinary spaces"],
  ["a tab among spaces", rule("\n\twhen: args.a\n    message: No"), 6, "\t", "use spaces"],
  ["a no-break space after a key", "description:\u00A0Desk\nallow: a", 1, "\u00A0", "ordinary spaces"],
  ["a code fence", "allow: a\n```", 2, "```", "remove the line"],
  ["a dash from a word processor", rule("when: args.a – 1 > 0"), 5, "–", "–"],
  ["a second document", "allow: a\n---\nallow: b", 3, "allow: b", "two files"],
  ["an empty when", rule("when:"), 5, "when", "give it a value"],
  ["an empty for", "for:\nallow: a", 1, "for", "give it a value"],
  ["approvers on a denial", rule("approvers: finance"), 5, "approvers", "then: hold"],
  ["a window with no unit", "limits: { id: l, tools: a, max: 1, per: 24 }", 1, "24", "24h"],
  ["a name in a folded block", rule("when: >\n      args.a &&\n        agrs.b"), 7, "agrs", 'did you mean "args"?'],
  ["a name after escapes", rule('when: "\\"\\u00e9\\"\\n== agrs"'), 5, "agrs", 'did you mean "args"?'],
  ["a name after doubled quotes", rule("when: '''a'' == agrs'"), 5, "agrs", 'did you mean "args"?'],
  ["a name in a message", rule("message: It is ${agrs.id}."), 5, "agrs", 'did you mean "args"?'],
  ["a misspelt lookup", rule("when: desk.tiket(1) == null"), 5, "tiket", 'did you mean "ticket"?'],
  ["arguments in an end state", "end_state: { require: args.a }", 1, "args", "unknown name"],
];

const ADAPTERS: Mistake[] = [
  ["a write with no verify", write("idempotent: true"), 5, "put", "verify: none"],
  ["a misspelt verify", write("verfy: none"), 7, "verfy", 'did you mean "verify"?'],
  ["a tool with no effect", `${ADAPTER}  put: { verify: none }`, 5, "put", 'needs "effect"'],
  ["a read that asks nothing", write("verify: { read: result }"), 7, "result", "calls no lookup"],
  ["gone beside expect", write("verify: { read: ticket(1), expect: { a: 1 }, gone: true }"), 7, "gone", "of its own"],
  ["an empty expect", write("verify:\n      read: ticket(1)\n      expect:"), 9, "expect", "has no value"],
  [
    "a name deep in expect",
    write("verify:\n      read: ticket(1)\n      expect:\n        a:\n          - ${itm}"),
    11,
    "itm",
    "unknown name",
  ],
  ["a lookup through a write", ADAPTER.replace("read", "write, verify: none"), 2, "get", "only reads"],
  [
    "an undescribed lookup tool with a write's name nearby",
    "lookups:\n  a(): { tool: get }\ntools:\n  set: { effect: write, verify: none }",
    2,
    "get",
    "get: { effect: read }",
  ],
  ["a value spliced into SQL", "lookups:\n  a(id):\n    sql: select ${id}", 3, "${", "$1"],
  ["SQL for an MCP server", "lookups:\n  a(): { sql: select 1 }", 2, "a()", 'use "tool"'],
  ["a lookup with a hyphen", "lookups:\n  my-ticket(id): { tool: get }", 2, "my-ticket(id)", "letters, digits and _"],
  ["secret arguments with no key", write("verify: none\n    secret_args: pin"), 5, "put", "secret_key"],
];

const SETTINGS: Mistake[] = [
  ["a missing variable", `${CONFIG}store: \${DATABASE_URL}`, 4, "${DATABASE_URL}", "is not set"],
  ["a missing variable for a URL", `${CONFIG}public_url: \${SITE}`, 4, "${SITE}", "is not set"],
  ["an open listener", `${CONFIG}listen: 0.0.0.0:80`, 4, "0.0.0.0:80", "role agent"],
  ["a misspelt file", CONFIG.replace("policy.yaml", "policy.yml"), 1, "policy.yml", 'did you mean "policy.yaml"?'],
  ["a misspelt shipped adapter", CONFIG.replace("adapter.yaml", "filesytem"), 3, "filesytem", '"filesystem"?'],
  ["an upstream of two kinds", `${CONFIG}  b: { command: b, url: "http://b" }`, 4, "url", "remove one"],
  ["a shared key", `${CONFIG}identities: { a: { key: k }, b: { key: k } }`, 4, "*", "same key as a"],
  ["an unsigned webhook", `${CONFIG}channels: { ops: { webhook: "http://b" } }`, 4, "ops", "no secret"],
  ["an ambiguous date", `${CONFIG}clock: 01/02/2025`, 4, "01/02/2025", "2025-10-01T13:00:00Z"],
];

describe.each([
  ["policy.yaml", POLICY],
  ["adapter.yaml", ADAPTERS],
  ["readback.yaml", SETTINGS],
])("a mistake in %s", (file, mistakes) => {
  it.each(mistakes)("such as %s gets one message with its place and its mend", (_, text, line, marked, says) => {
    const { problems, message } = refusal(() => load({ [file]: text }));
    expect(
      problems.map((problem) => [problem.at?.line, underlined(problem)]),
      message,
    ).toEqual([[line, marked]]);
    expect(problems[0]?.at?.file).toContain(file);
    expect(message).toContain(says);
  });
});

describe("several mistakes", () => {
  it("are reported at once, in order, and none that only follows from another", () => {
    const { problems } = refusal(() =>
      load({
        "adapter.yaml": ADAPTER.replace("tool: get", "tool: get, cache: soon"),
        "policy.yaml":
          "rules:\n  - { id: a, tools: a, then: no }\n  - { id: b, tools: a, then: deny, when: desk.ticket(agrs) }\ncolour: red",
      }),
    );
    expect(problems.map(underlined)).toEqual(["soon", "no", "agrs", "colour"]);
  });

  it.each([
    "identities: { a: { kye: hunter2 } }",
    'identities: { a: { key: "hunter2 x" } }',
    "identities: { a: { key: x,hunter2 } }",
    "identities: { a: { roles: [agent], key: !hunter2 } }",
    "identities: { a: { key: *hunter2 } }",
    "store: mysql://me:hunter2@db/x",
    "secret_key: hunter2",
    "secret_key: ${SHORT}",
    "mode: ${SHORT}",
    "mode: no #hunter2",
    'secret_key: "hunter2',
    "secret_key: a: hunter2",
    "  b: { command: b, args: [--token, hunter2], timeout: 1 }",
    '  b: { url: "http://b?key=hunter2", headers: { A: "Basic hunter2" }, timeout: 1 }',
  ])("never show the secret in `%s`", (line) => {
    expect(refusal(() => load({ "readback.yaml": CONFIG + line }, { SHORT: "hunter2" })).message).not.toContain(
      "hunter2",
    );
  });

  it("do not include a hang on aliases that multiply or loop", () => {
    const levels = Array.from({ length: 30 }, (_, n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}]`);
    expect(() => load({ "policy.yaml": ["x-0: &a0 a", ...levels].join("\n") })).toThrow("aliases");
    expect(() => load({ "policy.yaml": "allow: &a [*a]" })).toThrow("aliases");
  });
});
