import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { check } from "../../src/author/check/check.js";
import { listingsOf } from "../../src/author/listings.js";
import { type Problem, ProblemsError } from "../../src/base/problem.js";
import { loadRulebook, loadSettings } from "../../src/config/load.js";
import { lockText } from "../../src/config/lock.js";
import { lacksShared, SHARED } from "../support/needs.js";
import { ADAPTER, desk, POLICY } from "./desk.js";

function problemsIn(dir: string): readonly Problem[] {
  try {
    const settings = loadSettings(join(dir, "readback.yaml"));
    const rulebook = loadRulebook(settings);
    return check(settings, rulebook, listingsOf(settings, rulebook)).problems;
  } catch (error) {
    if (error instanceof ProblemsError) return error.problems;
    throw error;
  }
}

const SOLVED = 'args.status == "solved"';
const LARGE = "args.amount > 500";

/** What is replaced, by what (with the part that must be underlined between ‹ and ›), and what must be said. */
type Mistake = [what: string, right: string, wrong: string, said: RegExp];

const IN_A_POLICY: Mistake[] = [
  [
    "a misspelt argument",
    SOLVED,
    'args.‹staus› == "solved"',
    /^error: desk.update_ticket has no argument "staus".*"status"/,
  ],
  ["a misspelt nested argument", SOLVED, 'args.owner.‹taem› == "x"', /^error: .*"taem" in args.owner.*"team"/],
  ["a misspelt argument under has", SOLVED, "has(args.‹noet›)", /^warning: .*no argument "noet".*"note"/],
  [
    "a misspelt argument in a let",
    "desk.ticket(args.id)",
    "desk.ticket(args.‹ids›)",
    /^error: .*no argument "ids".*"id"/,
  ],
  ["a misspelt argument in a message", "${args.id}", "${args.‹idd›}", /^error: .*no argument "idd".*"id"/],
  ["a value outside an enum", SOLVED, 'args.status == ‹"sovled"›', /^error: args.status is never "sovled".*"solved"/],
  [
    "one of a list outside an enum",
    SOLVED,
    'args.status in ["open", ‹"cancelled"›]',
    /^error: .*one of "open", "hold", "solved"/,
  ],
  [
    "a value outside an enum behind .?",
    SOLVED,
    'args.?status.orValue("") == ‹"Solved"›',
    /^error: .*never "Solved".*"solved"/,
  ],
  [
    "an outcome that does not exist",
    LARGE,
    'history.exists(c, c.outcome == ‹"verifed"›)',
    /^error: .*never.*"verified"/,
  ],
  [
    "a tool without its upstream",
    LARGE,
    'history.exists(c, c.tool == ‹"refund"›)',
    /^error: c.tool is never "refund".*desk.refund/,
  ],
  ["text without quotes", SOLVED, "args.status == ‹solved›", /^error: unknown name.*write "solved"/],
  ["a number in quotes", LARGE, 'args.amount == ‹"500"›', /^error: .*never equals a string.*quotes off/],
  ["an order between a number and text", LARGE, '‹args.amount > "500"›', /^error: ">" does not work.*quotes off/],
  ["one = for two", SOLVED, 'args.status ‹=› "solved"', /^error: .*write "=="/],
  ["and for &&", '" && ticket', '" ‹and› ticket', /^error: .*write "&&"/],
  ["a condition that is not one", LARGE, "args.‹amount›", /^error: this is a number, but true or false.*compare/],
  ["a list's length", 'ticket.tags.exists(t, t == "vip")', "ticket.tags.‹length› > 0", /size\(ticket.tags\)/],
  ["contains on a list", LARGE, 'agent.roles.‹contains›("x")', /^error: contains does not work.*x in list/],
  ["a field that agent lacks", LARGE, 'agent.‹role› == "x"', /^error: agent has no field "role".*"roles"/],
  [
    "a field that the record lacks",
    "ticket.tags",
    "ticket.‹tgas›",
    /^warning: .*output schema of desk.get_ticket.*"tags"/,
  ],
  ["an optional argument with no guard", LARGE, "args.‹fee› > 5", /^warning: args.fee is optional.*default\(args.fee/],
  ["whole-number division", LARGE, "‹size(args.id) / 2› > 1", /^warning: whole numbers.*double/],
  ["a date minus a number", LARGE, "‹now - 30› > today", /^error: "-" does not work.*duration/],
  ["a misspelt lookup", "desk.ticket(", "desk.‹tiket›(", /^error: desk has no lookup.*"ticket"/],
  ["a misspelt let", "&& ticket.", "&& ‹tickt›.", /^error: unknown name.*"ticket"/],
  ["a misspelt tool", "[desk.update_ticket]", "[‹desk.update_tiket›]", /^error: desk has no tool.*"update_ticket"/],
  [
    "a misspelt upstream",
    "[desk.update_ticket]",
    "[‹dsek.update_ticket›]",
    /^error: there is no upstream.*desk.update_ticket/,
  ],
  ["a pattern that fits nothing", "[desk.*]", "[desk.*, ‹desk.gte_*›]", /^error: no tool matches.*"get_\*"/],
  ["a misspelt key", "    quorum: 2", "    ‹qourum›: 2", /^error: .*"quorum"/],
  ["an action that does not exist", "then: deny", "then: ‹block›", /^error: .*deny/],
  ["an unquoted !", LARGE, "‹!has(args.fee)›", /^error: .*quot/],
  ["a misspelt role in for", "[support]", "[‹suport›]", /^error: no agent has.*"support"/],
  ["a sum that is no number", "sum: args.amount", "sum: args.‹id›", /^error: this is a string, but a number/],
  ["a let that nothing uses", "let:", "let:\n  spare: ‹args.id›", /^warning: the let "spare" is never used.*remove/],
  [
    "one tool of several without the argument",
    `[desk.refund]\n    when: ${LARGE}`,
    "[desk.refund, desk.search]\n    when: args.‹amount› > 500",
    /^error: desk.search has no argument/,
  ],
];

/** These are reported at the rule's id. */
const IN_A_RULE: Mistake[] = [
  ["conditions that exclude each other", LARGE, `${LARGE} && args.amount < 100`, /^warning: .*never match.*"\|\|"/],
  ["a condition about another tool", LARGE, 'tool == "desk.search"', /^warning: .*never match.*false for each/],
  [
    "a tool that nothing allows",
    "[desk.*]",
    "[desk.update_ticket]",
    /^warning: .*never match: no policy allows.*desk.refund/,
  ],
  ["a misspelt approver role", "[finance]", "[finanse]", /^error: nobody can decide.*"finance"/],
  [
    "a quorum that cannot be met",
    "quorum: 2",
    "quorum: 3",
    /^error: .*needs 3 approvers, but only 2.*another identity/,
  ],
];

const IN_AN_ADAPTER: Mistake[] = [
  [
    "a write with no verify",
    "  refund:\n    effect: irreversible\n    lock: args.id\n    verify: none",
    "  ‹refund›:\n    effect: irreversible",
    /^error: .*no "verify".*verify: none/,
  ],
  [
    "a write with no lock",
    "  refund:\n    effect: irreversible\n    lock: args.id",
    "  ‹refund›:\n    effect: irreversible",
    /^warning: desk.refund has no lock.*lock: args/,
  ],
  ["a misspelt tool", "  refund:", "  ‹refnud›:", /^error: desk has no tool.*"refund"/],
  [
    "an idempotency key that the tool lacks",
    "  refund:",
    "  ‹refund›:\n    idempotency_key: request_id",
    /^error: .*no argument "request_id".*it has id/,
  ],
  ["a misspelt argument in expect", "${args.status}", "${args.‹state›}", /^error: .*no argument "state".*"status"/],
  [
    "a misspelt field in expect",
    "ticket(args.id)\n        expect: { status",
    "‹ticket(args.id)›\n        expect: { staus",
    /^warning: the record has no field.*"status"/,
  ],
  ["a misspelt field in select", "result.ticket", "result.‹tickets›", /^warning: result has no field.*"ticket"/],
  [
    "a value spliced into a query",
    "${quote(name)}",
    "'${‹name›}'",
    /^warning: a quote in this value.*\$\{quote\(name\)\}/,
  ],
  [
    "a lookup's misspelt argument",
    "named(name): { tool: search, args: { query",
    "‹named(name)›: { tool: search, args: { qeury",
    /^error: .*"qeury".*"query"/,
  ],
  [
    "a lookup without a required argument",
    'named(name): { tool: search, args: { query: "name eq ${quote(name)}" }',
    "‹named(name)›: { tool: search",
    /^error: .*leaves out "query".*add it/,
  ],
  [
    "a lookup that writes",
    "notes_of(id): { tool: notes, args: { action: list",
    "‹notes_of(id)›: { tool: notes, args: { action: add",
    /^warning: .*may not be a read.*effect: read/,
  ],
  ["a lookup through a write", "tool: search", "tool: ‹refund›", /^error: a lookup cannot use refund.*only reads/],
];

function expectReported(file: string, marked: string, said: RegExp) {
  const problems = problemsIn(desk({ [file]: marked.replace(/[‹›]/g, "") }));
  const lines = marked.split("\n");
  const line = lines.findIndex((each) => each.includes("‹"));
  const [from = 0, to = 0] = ["‹", "›"].map((mark) => lines[line]?.indexOf(mark));
  const at = { file: expect.stringContaining(file), line: line + 1, column: from + 1, length: to - from - 1 };
  expect(
    problems.map((each) => ({ at: each.at, said: `${each.severity}: ${each.message} ${each.hint}` })),
  ).toContainEqual({
    at: expect.objectContaining(at),
    said: expect.stringMatching(said),
  });
  expect(problems.length).toBeLessThanOrEqual(2);
}

describe("a typical mistake gets its place, an underline and a mend", () => {
  it.each(IN_A_POLICY)("in a policy: %s", (_, right, wrong, said) => {
    expectReported(
      "policy.yaml",
      POLICY.replace(right, () => wrong),
      said,
    );
  });

  it.each(IN_A_RULE)("in a rule: %s", (_, right, wrong, said) => {
    expectReported("policy.yaml", POLICY.replace(right, wrong).replace("id: large", "id: ‹large›"), said);
  });

  it.each(IN_AN_ADAPTER)("in an adapter: %s", (_, right, wrong, said) => {
    expectReported(
      "desk.yaml",
      ADAPTER.replace(right, () => wrong),
      said,
    );
  });

  it("in a policy that lost its content", () => {
    expect(problemsIn(desk({ "policy.yaml": "" }))).toContainEqual(
      expect.objectContaining({ severity: "error", message: "this policy is empty" }),
    );
  });

  it("in JSON Logic", () => {
    const wrong = POLICY.replace(LARGE, '{ ">": [{ var: args.amonut }, 500] }');
    expect(problemsIn(desk({ "policy.yaml": wrong }))).toMatchObject([
      { hint: 'did you mean "amount"?', at: { line: 13 } },
    ]);
  });
});

describe("nothing is said of", () => {
  it("files that are right", () => expect(problemsIn(desk())).toEqual([]));

  it.each([
    'tool == "desk.refund" && args.amount > 5',
    "has(args.amount) && args.amount > 5",
    "(has(args.query) ? size(args.query) : args.amount) > 5",
    "default(args.amount, 0) > 5 || args.?fee.orValue(0) > 1",
    'tool.endsWith("refund") && args.fee != null && args.fee > 5 && args.fee <= 5.5',
    'run.subject.anything == 1 && today > "2025-01-01" && 10 / 5 == 2',
  ])("a rule for two tools that says %s", (when) => {
    const policy = POLICY.replace(
      `[desk.refund]\n    when: ${LARGE}`,
      `[desk.refund, desk.search]\n    when: '${when}'`,
    );
    expect(problemsIn(desk({ "policy.yaml": policy }))).toEqual([]);
  });

  it("holds, where approvers may come from an identity provider", () => {
    const jwt = { issuer: "https://id.invalid", audience: "readback", jwks_url: "https://id.invalid/keys" };
    expect(problemsIn(desk({}, { identities: {}, jwt }))).toEqual([]);
  });
});

describe.skipIf(lacksShared())("real rule books with their real tools", () => {
  it.each(["tau-airline", "thinkingbox-retail", "thinkingbox-auto-insurance"])("%s has no error", (suite) => {
    const json = (name: string) => JSON.parse(readFileSync(`${SHARED}/runs/${suite}/${name}`, "utf8"));
    const { upstream } = json("suite.json");
    const dir = desk(
      { "readback.lock": lockText(new Map([[upstream, json("tools.json").tools]])) },
      {
        upstreams: { [upstream]: { command: "unused", adapter: `${SHARED}/drafts/adapters/${suite}.yaml` } },
        policies: [`${SHARED}/drafts/policies/${suite}.yaml`],
      },
    );
    expect(problemsIn(dir).filter(({ severity }) => severity === "error")).toEqual([]);
  });
});
