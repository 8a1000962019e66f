import { describe, expect, it } from "vitest";
import { compileExpression } from "../../src/expr/compile.js";
import { condition, evaluate } from "../../src/expr/evaluate.js";
import { factKey, type LookupCall, type Need, withFacts } from "../../src/expr/facts.js";
import { contextOf, errorOf, namesOf, valueOf } from "./fixture.js";

describe("conditions", () => {
  it.each(["1", '"true"', "null", "[true]", "args.?x"])("takes %s for an error, not for true or false", (source) => {
    expect(condition(compileExpression(source), namesOf(), contextOf())).toEqual({
      error: expect.stringContaining("not true or false"),
    });
  });

  it("keeps no state between evaluations of one macro", () => {
    const all = compileExpression("args.list.all(n, n > 0)");
    const results = [[1], [0], [2, 3]].map((list) => condition(all, namesOf(), contextOf({ args: { list } })));
    expect(results).toEqual([{ value: true }, { value: false }, { value: true }]);
  });

  it("lets the side that decides outweigh an error, and no other", () => {
    expect(valueOf("1 / 0 > 1 || true")).toBe(true);
    expect(valueOf("1 / 0 > 1 && false")).toBe(false);
    expect(errorOf("1 / 0 > 1 || false")).toBe("1 / 0: division by zero");
    expect(valueOf("[0, 1].exists(n, 1 / n == 1)")).toBe(true);
    expect(errorOf("[0, 1].all(n, 1 / n == 1)")).toContain("division by zero");
  });

  it("names the sub-expression on one line, and quotes no value", () => {
    const args = { card: "4111-secret" };
    expect(errorOf("true &&\n  (args.card + 'x') *\n 2 > 1", { args })).toBe(
      `(args.card + 'x') * 2: "*" does not work on a string and a number`,
    );
    for (const name of ["int", "double", "timestamp", "duration", "bool"]) {
      expect(errorOf(`${name}(args.card)`, { args })).not.toContain("secret");
    }
    expect(errorOf('{"a": 1}[args.card]', { args })).not.toContain("secret");
  });

  it("refuses to compare an optional with a value", () => {
    expect(errorOf('args.?status == "solved"', { args: { status: "solved" } })).toContain("orValue");
  });

  it("gives an error for data that is too deep to convert", () => {
    let deep = {};
    for (let depth = 0; depth < 50_000; depth++) deep = { deep };
    expect(errorOf("args", { args: deep })).toContain("call stack");
  });
});

describe("values", () => {
  const args = { n: 1, list: [10, 20], text: "20" };

  it.each([
    ['null in [null, "a"]', true],
    ["args.n + 1", 2],
    ["3 * args.n / 2", 1.5],
    ["7 / 2", 3],
    ["args.list[args.n]", 20],
    ["args.n in [1, 2] && 10 in args.list", true],
    ["args.list == [10, 20] && {'n': 1} == {'n': args.n}", true],
    ["args.list[1] % 3", 2],
    ["{1: 'one'}[args.n]", "one"],
    ["'abc'.substring(args.n)", "bc"],
    ["args.text == 20", false],
    ["true ? 1 : 'mixed'", 1],
    [
      "[now, today, duration('90m'), args.?n, args.?x]",
      ["2025-10-01T13:30:00Z", "2025-10-01T00:00:00Z", "5400s", 1, null],
    ],
  ])("%s", (source, expected) => expect(valueOf(source, { args })).toEqual(expected));

  it.each([
    "args.text > 5",
    "null < 100",
    "args.list[0.5]",
    "args.list[-1]",
    "args.n / 0",
    "1e308 * 10",
    "9007199254740993",
  ])("%s is an error", (source) => expect(errorOf(source, { args })).toBeTruthy());

  it("reads no prototype, and takes its names for ordinary keys", () => {
    const hostile = JSON.parse('{"constructor": 1, "__proto__": {"admin": true}}');
    expect(
      valueOf("has(run.constructor) || 'toString' in run || has(args.list.length)", { args, vars: { run: {} } }),
    ).toBe(false);
    expect(errorOf("constructor")).toContain("no value");
    expect(valueOf("args.constructor + size(args)", { args: hostile })).toBe(3);
    expect(JSON.stringify(valueOf("without_nulls(merge({}, args))", { args: hostile }))).toBe(JSON.stringify(hostile));
    expect(valueOf("has(merge({}, args).admin)", { args: hostile })).toBe(false);
  });
});

describe("arguments that were left out", () => {
  const schema = {
    properties: {
      limit: { default: 10 },
      note: {},
      address: { anyOf: [{ $ref: "#/$defs/address" }, { type: "null" }] },
      stops: { items: { $ref: "#/$defs/address" } },
      options: { default: { fast: true } },
      free: { type: "object" },
    },
    $defs: { address: { properties: { city: {}, country: { default: "US" }, next: { $ref: "#/$defs/address" } } } },
  };
  const lets = { "country(a)": "a.country", home: "args.address" };
  const given = { schema, lets, args: { stops: [{}, { country: "FR" }], free: {} } };

  it.each([
    ["[args.limit, args.note, args['limit']]", [10, null, 10]],
    ["[args.address, args.address.city, args.address.next.country]", [null, null, "US"]],
    ["[home.country, country(home), args.options.fast, args.free.anything]", ["US", "US", true, null]],
    ["args.stops.map(s, country(s))", ["US", "FR"]],
    ["[has(args.limit), has(args.options.fast), has(home.country), 'limit' in args]", [false, false, false, false]],
    ["[args.?limit.orValue(1), args.address.?country.orValue('none')]", [1, "none"]],
    ["[default(args.limit, 1), default(args.note, 1)]", [10, 1]],
  ])("%s", (source, expected) => expect(valueOf(source, given)).toEqual(expected));

  it("keeps an explicit null", () => expect(valueOf("args.limit", { schema, args: { limit: null } })).toBeNull());

  it("takes a name that the schema does not declare for an error", () => {
    expect(errorOf("args.limt == 5", given)).toBe("args.limt: no such field");
    expect(errorOf("args.address.cty == 'x'", given)).toContain("args.address.cty");
  });

  it("gives other records no such leeway", () => {
    expect(errorOf("result.limit", { schema, vars: { result: {} } })).toBe("result.limit: no such field");
  });
});

describe("lookups", () => {
  const facts = {
    'desk.ticket("1")': { value: { status: "open" } },
    'desk.ticket("none")': { value: null },
    'desk.ticket("down")': { error: "desk is\nunavailable" },
    "my-crm.customer(7)": { value: "Ada" },
  };
  const missingFor = (source: string) => {
    const context = contextOf({ facts });
    expect(evaluate(compileExpression(source), namesOf(), context)).toHaveProperty("error");
    return context.facts.takeMissing().map(factKey);
  };

  it("answers from the facts, bare in an adapter, and with an underscore for a hyphen", () => {
    expect(valueOf('[ticket("1").status, my_crm.customer(7)]', { facts, home: "desk" })).toEqual(["open", "Ada"]);
    expect(errorOf('ticket("1")', { facts })).toContain("no such function");
  });

  it.each(["default(X.a, 1)", "has(X.a)", "X.?a.orValue(1)", "[1].exists(n, X.a)"])(
    "carries a failed lookup's text, and a missing one, through %s",
    (source) => {
      expect(errorOf(source.replace("X", 'desk.ticket("down")'), { facts })).toBe(
        'desk.ticket("down"): desk is unavailable',
      );
      expect(missingFor(source.replace("X", "desk.ticket(2)"))).toEqual(["desk.ticket(2)"]);
    },
  );

  it("absorbs a record that does not exist only where asked to", () => {
    expect(valueOf('default(desk.ticket("none").status, "gone")', { facts })).toBe("gone");
    expect(errorOf('desk.ticket("none").status', { facts })).toBe(
      'desk.ticket("none").status: desk.ticket("none") is null',
    );
    expect(errorOf('default(desk.ticket("1").typo + 1, 0)', { facts })).toContain("no such field");
  });

  it("notes every lookup that is sure to be needed in one pass", () => {
    expect(missingFor("[1, 2].map(n, desk.ticket(n)) + [desk.ticket(3)]")).toHaveLength(3);
  });

  it("does not ask for what a guard may rule out", () => {
    expect(missingFor("desk.ticket(1) != null && desk.ticket(2) != null")).toEqual(["desk.ticket(1)"]);
    expect(missingFor("desk.ticket(1) != null || true")).toEqual(["desk.ticket(1)"]);
  });

  it("asks for history only when evaluation reaches it", () => {
    expect(valueOf("false && size(history) > 0")).toBe(false);
    expect(missingFor("size(history) > 0")).toEqual(["history"]);
  });

  it("follows a chain of lookups under withFacts", async () => {
    const given = { lets: { parent: "desk.ticket(desk.ticket(1))" } };
    const [context, names, expression] = [contextOf(), namesOf(given), compileExpression("parent + parent")];
    const fetch = async (need: Need) => ({ value: Number((need as LookupCall).args[0]) + 1 });
    expect(await withFacts(context.facts, fetch, 10, () => evaluate(expression, names, context))).toEqual({ value: 6 });
  });
});

describe("lets", () => {
  it("are lazy, come in any order, and see the call", () => {
    const lets = { a: "twice(b)", broken: "1 / 0", "twice(n)": "n * 2", b: "args.n + item" };
    expect(valueOf("a", { lets, args: { n: 1 }, vars: { item: 2 } })).toBe(6);
  });

  it("do not see the variables of the macro that uses them", () => {
    expect(valueOf("[5].map(args, n)", { lets: { n: "args.n" }, args: { n: 1 } })).toEqual([1]);
  });

  it("shadow built-ins, but not the item of a for_each", () => {
    const lets = { today: "1", "max(a, b)": "2", tool: "3", item: "4", inner: "item" };
    expect(valueOf("[today, max(8, 9), tool, item, inner]", { lets, vars: { tool: "t", item: 0 } })).toEqual([
      1, 2, 3, 0, 4,
    ]);
  });

  it("share a name with a lookup", () => {
    const facts = { "desk.ticket(1)": { value: 5 } };
    expect(valueOf("ticket", { lets: { ticket: "ticket(1)" }, home: "desk", facts })).toBe(5);
  });

  it("are computed once for a context, and anew for the next", () => {
    const names = namesOf({ lets: { t: "desk.ticket(args.id)" } });
    const facts = { "desk.ticket(1)": { value: "a" }, "desk.ticket(2)": { value: "b" } };
    const context = contextOf({ facts, args: { id: 1 } });
    let reads = 0;
    const get = context.facts.get.bind(context.facts);
    context.facts.get = (need) => (reads++, get(need));
    for (const source of ["t + t", "t"]) evaluate(compileExpression(source), names, context);
    expect(reads).toBe(1);
    expect(evaluate(compileExpression("t"), names, { ...context, vars: { args: { id: 2 } } })).toEqual({ value: "b" });
  });
});

describe("the bound on steps", () => {
  const args = { list: Array.from({ length: 640 }, (_, n) => n) };

  it.each([
    "args.list.all(a, args.list.all(b, true))",
    "args.list.all(a, args.list.all(b, true)) || true",
    "args.list.all(a, a in args.list)",
  ])("stops %s", (source) => expect(errorOf(source, { args })).toContain("bounds.steps"));

  it("stops lets that multiply", () => {
    const lets = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`f${n + 1}(x)`, `f${n}(x) + f${n}(x)`]));
    expect(errorOf("f40(1)", { lets: { ...lets, "f0(x)": "x" } })).toContain("bounds.steps");
  });
});
