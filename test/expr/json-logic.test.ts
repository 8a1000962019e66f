import { describe, expect, it } from "vitest";
import type { JsonObject } from "../../src/base/json.js";
import { compileExpression } from "../../src/expr/compile.js";
import { errorOf, valueOf } from "./fixture.js";

const given = {
  args: { amount: 20, text: "20", items: [{ n: 1 }, { n: 2 }], empty: null },
  vars: { run: { subject: {} } },
  lets: { cap: "{'eur': 50}", "twice(n)": "n * 2" },
  facts: { "desk.ticket(20)": { value: "open" } },
};

describe("JSON Logic", () => {
  it.each<[JsonObject, unknown]>([
    [{ "<=": [{ var: "args.amount" }, { var: "cap.eur" }] }, true],
    [{ var: ["run.subject.id", "nobody"] }, "nobody"],
    [{ var: ["args.constructor", 1] }, 1],
    [{ var: ["args.items.length", 0] }, 0],
    [{ var: "args.items.1.n" }, 2],
    [{ "==": [{ var: "args.empty" }, 0] }, false],
    [{ some: [{ var: "args.items" }, { ">": [{ var: "n" }, 1] }] }, true],
    [{ reduce: [{ var: "args.items" }, { "+": [{ var: "current.n" }, { var: "accumulator" }] }, 0] }, 3],
    [{ missing: ["args.amount", "args.empty", "run.subject.id"] }, ["args.empty", "run.subject.id"]],
    [{ missing_some: [1, ["args.amount", "args.empty"]] }, []],
    [{ twice: { var: "args.amount" } }, 40],
    [{ "desk.ticket": [{ var: "args.amount" }] }, "open"],
  ])("%j", (rule, expected) => expect(valueOf(rule, given)).toEqual(expected));

  it.each<[JsonObject, string]>([
    [{ "<": [{ var: "run.subject.score" }, 100] }, "run.subject.score: no such field"],
    [{ "<": [{ var: "args.left_out" }, 100] }, "cannot compare null"],
    [{ "<": [{ var: "args.text" }, 100] }, "cannot compare a string"],
    [{ "!=": [{ var: "args.text" }, 20] }, "cannot compare a string"],
    [{ in: [{ var: "args.text" }, [10, 20]] }, "cannot compare a string"],
    [{ "+": [{ var: "args.text" }, 1] }, "a string"],
    [{ none: [{ var: "args.empty" }, true] }, "not a list"],
    [{ var: "run.__proto__" }, "no such field"],
  ])("fails closed on %j", (rule, reason) => expect(errorOf(rule, given)).toContain(reason));

  it.each<JsonObject>([
    {},
    { "<": [1, 2], ">": [1, 2] },
    { "==": [1] },
    { and: [] },
    { var: { cat: "a" } },
    { var: "" },
  ])("refuses %j at load", (rule) => expect(() => compileExpression(rule)).toThrow(/JSON Logic/));
});
