import { describe, expect, it } from "vitest";
import type { JsonObject } from "../../src/base/json.js";
import { compileExpression as compile } from "../../src/expr/compile.js";
import { fieldsOf, lookupsOf, reaches } from "../../src/expr/mentions.js";
import { unknownNames } from "../../src/expr/names.js";
import { targetOf } from "../../src/expr/target.js";
import { contextOf, namesOf } from "./fixture.js";

const lets = {
  done: "history.filter(c, true)",
  mine: "desk.ticket(args.id)",
  "owner(t)": "my_crm.customer(t.owner)",
  "one(id)": "ticket(id)",
  grew: "after.totals.sum > 0",
};
const names = namesOf({ lets, home: "desk" });

describe("what an expression uses", () => {
  it("is followed through lets, and not into a macro's variable", () => {
    expect(reaches(compile("size(done)"), names, "history")).toBe(true);
    expect(reaches(compile("[1].map(result, result) + [1].map(done, done)"), names, "result")).toBe(false);
    expect(lookupsOf(compile("owner(mine) == one(1)"), names).sort()).toEqual(["desk.ticket", "my-crm.customer"]);
  });

  it("lists the fields under a name, unless it is used whole", () => {
    expect(fieldsOf(compile("after['a'] > before.b && grew && after.list[0].x"), names, "after")).toEqual([
      "a",
      "list",
      "totals.sum",
    ]);
    expect(fieldsOf(compile("after.a == size(after)"), names, "after")).toBeUndefined();
    expect(fieldsOf(compile("after[args.key]"), names, "after")).toBeUndefined();
  });
});

describe("mistakes found at load", () => {
  it.each<[string | JsonObject, string, string, string]>([
    ["arg.id", "arg", 'unknown name "arg"', '"args"'],
    ["args.status == solved", "solved", "unknown name", 'for text write "solved"'],
    ["size(history)", "history", "unknown name", "for text"],
    ["desk.tiket(1)", "tiket", "desk has no lookup", '"ticket"'],
    ["dsk.ticket(1)", "dsk", "unknown upstream", '"desk"'],
    ["customer(1)", "customer", "unknown function", "my_crm.customer"],
    ["desk.ticket(1, 2)", "ticket", "does not take 2 arguments", "ticket(id)"],
    ["owner", "owner", "is a function", "owner(t)"],
    ["mine()", "mine", "not a function", "brackets"],
    ["len(args)", "len", "unknown function", '"size"'],
    ["args.a.startswith('x')", "startswith", "unknown method", '"startsWith"'],
    ["args.a.exists(true)", "exists", "takes a name and an expression", "list.exists(x, …)"],
    ["args.a.matches('(?!x)')", "'(?!x)'", "not valid RE2", "look-around"],
    ["duration('1 week')", "'1 week'", "not a duration", ""],
    [{ "=<": [1, 2] }, '{"=<":[1,2]}', "unknown operation", "did you mean"],
  ])("%j", (source, underlined, message, hint) => {
    const [problem, ...others] = unknownNames(compile(source), names, ["args"]);
    const { text = "", column = 0, length = 0 } = problem?.at ?? {};
    expect(others).toEqual([]);
    expect(text.slice(column - 1, column - 1 + length)).toBe(underlined);
    expect(problem?.message).toContain(message);
    expect(problem?.hint ?? "").toContain(hint);
  });

  it("finds none in what is right", () => {
    const source =
      "cel.bind(t, mine, [t].all(x, owner(x) != null && type(x) == map && today < now)) && optional.of(1).hasValue()";
    expect(unknownNames(compile(source), names, ["args"])).toEqual([]);
  });

  it("finds a cycle of lets in each let that is part of it", () => {
    const cyclic = namesOf({ lets: { a: "f(1)", "f(x)": "a + x", outside: "a", "g(g)": "g" } });
    const found = [...cyclic.lets.values()].flatMap(({ body, params = [] }) => unknownNames(body, cyclic, params));
    expect(found.map(({ message }) => message)).toEqual([
      'the let "a" depends on itself',
      'the let "f" depends on itself',
    ]);
  });

  it.each([
    ["args.a = 1", /:1:8 [^]*write "=="/],
    ["args.a and\n args.b", /:1:8 [^]*write "&&"/],
    ["true &&\n not args.b", /:2:6 [^]*write "!"/],
    ["size(args.a", /ends too soon/],
    ["${args.a} > 1", /leave out/],
    ["has(args)", /has\(args.name\)/],
    ["b'x'", /not supported/],
  ])("places the syntax error in %j", (source, expected) => expect(() => compile(source)).toThrow(expected));
});

describe("the target of a read", () => {
  const target = (source: string, args: JsonObject = { id: 17 }) => {
    const context = contextOf({ args });
    const found = targetOf(compile(source), names, context);
    expect(context.facts.takeMissing()).toEqual([]);
    return "value" in found ? found.value : found;
  };

  it.each([
    "ticket(args.id)",
    "desk.ticket( '17' )",
    "mine",
    "one(args.id)",
    "true ? mine : one(2)",
    "cel.bind(n, 17, ticket(n))",
  ])("is the same for %s", (source) =>
    expect(target(source)).toMatchObject({ record: 'desk.ticket("17")', lookup: "desk.ticket", part: "" }),
  );

  it("tells parts of one record apart by the values that pick them, not by their spelling", () => {
    const read = "tickets_of(1).filter(t, t.id == args.id)[0]";
    expect(target(read)).toEqual(target("desk.tickets_of(1).filter(x,x.id=='17')[0]"));
    expect(target(read)).not.toEqual(target(read, { id: 18 }));
    expect(target("mine.a['b']")).toMatchObject({ record: 'desk.ticket("17")', part: ".a.b" });
  });

  it("needs a lookup", () => expect(target("args.id")).toEqual({ error: "args.id: it uses no lookup" }));
});
