import { describe, expect, it } from "vitest";
import type { Fact } from "../../src/expr/facts.js";
import type { Effect } from "../../src/model/receipt.js";
import { endStateFindings } from "../../src/policy/end-state.js";
import { evaluateRules } from "../../src/policy/rules.js";
import { computeVerdict } from "../../src/policy/verdict.js";
import { contextOf, definition, desk } from "./fixtures.js";

const ADAPTER = { lookups: { "tickets(id)": { tool: "find" } }, tools: { find: { effect: "read" } } };
const FAILS = 'args.amount > "a"';
const rule = (then: string, more: object = {}) => ({ id: then, tools: ["desk.refund"], then, ...more });
const assessed = (policy: object, args: object = { amount: 1 }, run?: string) =>
  evaluateRules(desk([], [policy], ADAPTER).access, "desk.refund", contextOf(args, {}, run));
const verdict = (rules: object[], effect: Effect = "write") => computeVerdict(assessed({ rules }), effect, {});

describe("rules", () => {
  it.each([
    [[], "write", "allow"],
    [[], "irreversible", "hold"],
    [["warn"], "write", "allow"],
    [["hold"], "read", "hold"],
    [["auto_approve"], "irreversible", "allow"],
    [["auto_approve", "hold"], "irreversible", "hold"],
    [["auto_approve", "hold", "deny"], "write", "deny"],
  ])("%j on a %s call give %s, in either order", (actions, effect, action) => {
    const rules = actions.map((then) => rule(then));
    expect(verdict(rules, effect).action).toBe(action);
    expect(verdict(rules.toReversed(), effect).action).toBe(action);
  });

  it.each([
    [{}, {}, "hold"],
    [{ unless: "auto_approve" }, {}, "allow"],
    [{ unless: "auto_approve" }, { when: "false" }, "hold"],
    [{ unless: "auto_approve" }, { when: FAILS }, "hold"],
    [{ unless: "auto_approve" }, { mode: "shadow" }, "hold"],
  ])("with a confirm %j and an auto_approve %j give %s", (confirm, approve, action) => {
    expect(verdict([rule("confirm", confirm), rule("auto_approve", approve)], "irreversible").action).toBe(action);
  });

  it("report every denial at once", () => {
    const { denials } = verdict([rule("deny", { message: "Not ${args.amount}." }), rule("deny", { id: "other" })]);
    expect(denials.map(({ message }) => message)).toEqual(["Not 1.", 'The rule "other" does not allow this call.']);
  });

  it("list each reason for a hold with who can lift it", () => {
    expect(verdict([rule("hold", { approvers: ["finance"], quorum: 2 })], "irreversible").requirements).toMatchObject([
      { rule: "hold", approvers: ["finance"], quorum: 2 },
      { rule: "irreversible", quorum: 1 },
    ]);
  });

  it.each([
    ["deny", "write", "deny", "deny"],
    ["hold", "write", "deny", "deny"],
    ["auto_approve", "irreversible", "auto_approve", "hold"],
    ["warn", "write", "warn", "allow"],
  ])("never help the caller when a %s fails", (then, effect, recorded, action) => {
    const hit = { then: recorded, error: expect.any(String), message: expect.stringContaining("could not be") };
    expect(verdict([rule(then, { when: FAILS })], effect)).toMatchObject({ action, hits: [hit] });
  });

  it("show only the real denial beside one that failed", () => {
    const { hits, denials } = verdict([rule("hold", { when: FAILS }), rule("deny")]);
    expect([hits.length, denials.map(({ id }) => id)]).toEqual([2, ["deny"]]);
  });

  it("are not looked at for other tools", () => {
    const rules = Array.from({ length: 1000 }, (_, n) => rule("deny", { id: `r${n}`, tools: [`desk.t${n % 50}`] }));
    const { access } = desk(
      Array.from({ length: 50 }, (_, n) => definition(`t${n}`)),
      [{ rules }],
    );
    expect(access.terms("desk.t7").rules).toHaveLength(20);
    expect(access.terms("desk.t7")).toBe(access.terms("desk.t7"));
  });
});

describe("a limit", () => {
  const budget = (more: object = {}) => ({
    limits: [rule("deny", { sum: "args.amount", max: 0.3, per: "24h", ...more })],
  });
  const keyOf = (more: object, args: object, run?: string) => assessed(budget(more), args, run).charges[0]!.key;

  it.each([
    [0.1, 0.2, "allow"],
    [0.1, 0.2001, "deny"],
    [0, 0.31, "deny"],
  ])("of 0.3 with %s used and %s asked gives %s", (used, amount, action) => {
    const assessment = assessed(budget(), { amount });
    expect(computeVerdict(assessment, "write", { [assessment.charges[0]!.key]: used }).action).toBe(action);
  });

  it("counts calls when it has no sum, and only those that meet its condition", () => {
    expect(assessed(budget({ sum: undefined })).charges).toMatchObject([{ amount: 1, windowMs: 86_400_000 }]);
    expect(assessed(budget({ when: "args.amount > 5" })).charges).toEqual([]);
  });

  it.each([-1, "5", null, [1]])("denies a sum of %j", (amount) => {
    const { action, hits } = computeVerdict(assessed(budget({ then: "hold" }), { amount }), "write", {});
    expect([action, hits[0]?.error]).toEqual(["deny", expect.stringContaining("`sum`")]);
  });

  it("is kept apart by its `by` and by run, and not by the spelling of an id", () => {
    const by = (id: unknown) => keyOf({ by: "args.id" }, { amount: 1, id });
    expect(by(17)).toBe(by("17"));
    expect(by(17)).not.toBe(by(18));
    expect(keyOf({}, { amount: 1 }, "a")).toBe(keyOf({}, { amount: 1 }, "b"));
    expect(keyOf({ per: "run" }, { amount: 1 }, "a")).not.toBe(keyOf({ per: "run" }, { amount: 1 }, "b"));
  });
});

describe("an end state", () => {
  const state = { id: "closed", for_each: "desk.tickets(1)", require: "!item.open", message: "${item.id} is open." };
  const findings = (fact: Fact) => {
    const [policy] = desk([], [{ end_state: [state] }], ADAPTER).rulebook.policies;
    return endStateFindings(policy!.endState, policy!.names, contextOf({}, { "desk.tickets(1)": fact }));
  };

  it("has a finding for each item that does not meet it", () => {
    const value = [true, false, true].map((open, id) => ({ id, open }));
    expect(findings({ value }).map(({ message }) => message)).toEqual(["0 is open.", "2 is open."]);
  });

  it.each([{ error: "down" }, { value: null }, { value: [{}] }])("is not met on %j", (fact) => {
    expect(findings(fact)).toMatchObject([{ kind: "end_state", rule: "closed", error: expect.any(String) }]);
  });
});

it("names the record, the field and both values of an end state that is a comparison", () => {
  const states = [{ require: '"hold" == desk.tickets(1).status' }, { require: "size(desk.tickets(1)) == 2" }];
  const [policy] = desk([], [{ end_state: states }], ADAPTER).rulebook.policies;
  const context = contextOf({}, { "desk.tickets(1)": { value: { status: "open" } } });
  const [field, computed] = endStateFindings(policy!.endState, policy!.names, context);
  expect(field).toMatchObject({ record: 'desk.tickets("1")', path: "status", expected: "hold", actual: "open" });
  expect(field!.message).toBe('This does not hold: "hold" == desk.tickets(1).status');
  expect(computed).not.toHaveProperty("actual");
});
