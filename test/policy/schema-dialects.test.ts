import { describe, expect, it } from "vitest";
import { z } from "zod";
import { admitArguments } from "../../src/policy/arguments.js";
import { definition, desk } from "./fixtures.js";

const STRING = { type: "string" };
const object = (properties: unknown, more = {}) => ({ type: "object", properties, ...more });

function admits(inputSchema: object) {
  const tool = desk([definition("t", { inputSchema })]).catalog.byId.get("desk.t")!;
  return (args: object) => "args" in admitArguments(tool, args);
}

function expectOnlyFirst(schema: object, good: unknown, bad: unknown) {
  const admit = admits(schema);
  expect([admit({ v: good }), admit({ v: bad }), admit({ v: good, other: 1 })]).toEqual([true, false, false]);
}

describe("an argument's schema is enforced as its author meant it", () => {
  it.each([
    ["Go's nulls", { type: "string", enum: null, items: null, required: null, anyOf: null, pattern: null }, "a", 1],
    ["Go's empty values", { type: "number", enum: [], multipleOf: 0, oneOf: [], $ref: "" }, 1, "1"],
    ["PHP's empty objects", object({ a: [], b: object([]) }, { additionalProperties: [] }), { a: 1, b: {} }, { b: 1 }],
    ["PHP's empty items", { type: "array", items: [] }, [1], 1],
    ["PHP's lists with gaps", { enum: { 0: "a", 2: "b" } }, "b", "c"],
    ["bounds as text", { type: "integer", maximum: "10" }, 10, 11],
    ["a language's type names", { type: ["Int", "None"] }, 1, 1.5],
    ["a type that is none", { type: "any", maxLength: 1 }, 5, "ab"],
    ["a bare type", object({ a: "string" }), { a: "x" }, { a: 1 }],
    ["required on the property", object({ a: { ...STRING, required: true } }), { a: "x" }, {}],
    ["a nullable enum", { ...STRING, enum: ["a"], nullable: true }, null, "b"],
    ["a nullable allOf", { allOf: [STRING], nullable: true }, null, 1],
    ["definitions inside a parameter", { items: { $ref: "#/$defs/A" }, $defs: { A: STRING } }, ["a"], [1]],
    ["a generic's name", { $ref: "#/$defs/Page[a.org/b.C]", $defs: { "Page[a.org/b.C]": STRING } }, "a", 1],
    ["Jackson's ids", object({ a: { id: "urn:a", ...STRING }, b: { $ref: "urn:a" } }), { b: "x" }, { b: 1 }],
    ["a repeated $id", object({ a: { $id: "a", ...STRING }, b: { $id: "a", type: "null" } }), { a: "" }, { b: 1 }],
    ["a definition that was left out", { type: "object", $ref: "#/$defs/Lost" }, {}, 1],
    ["recursion", object({ next: { $ref: "#/properties/v" } }), { next: { next: {} } }, { next: { next: 1 } }],
  ])("with %s", (_, v, good, bad) => expectOnlyFirst(object({ v }), good, bad));

  it.each([
    [String.raw`^\w+$`, "José", "Jo sé"],
    [String.raw`^[\w-.]+$`, "é-.", "é/"],
    [String.raw`^[^\W\d_]+$`, "Zoë", "Zoë1"],
    [String.raw`^\p{L}+$`, "Zoë", "Zoë1"],
    [String.raw`\A[a-z]+\Z`, "abc", "abcZ"],
    [String.raw`\A(?!x)\w+\_\z`, "é_", "x_"],
    ["(?i)^(?!x)[a-z]+$", "ABC", "XBC"],
    ["(?x) ^ [a-z]+ # letters\n [ ] $", "ab ", "ab"],
    ["^(?P<a>.)(?P=a)$", "aa", "ab"],
    ["^a{,2}$", "aa", "aaa"],
    [String.raw`^\p{Alpha}++\h(?>\d+)$`, "ab 1", "abh1"],
    ["^(?=.)[[:alpha:]]+$", "ab", "a]"],
    ["^[+-]?[a-z]{2}$", "-ab", "-a"],
    ["/^[a-z]+$/i", "Ab", "A1"],
    [String.raw`^\u00e9[^]$`, "é\n", "e\n"],
  ])("with the pattern %j", (pattern, good, bad) => expectOnlyFirst(object({ v: { ...STRING, pattern } }), good, bad));

  it.each(["^[a-z&&[^b]]+$", String.raw`^\X+$`, "(unclosed"])("leaving the pattern %j to the server", (pattern) =>
    expectOnlyFirst(object({ v: { ...STRING, pattern } }), "a", 1),
  );

  it.each([
    ["cents", z.number().multipleOf(0.01), 19.99, 19.991],
    ["large amounts", z.number().multipleOf(0.01), 1234567890.13, 1234567890.135],
    ["a URL", z.url(), "https://de.wikipedia.org/wiki/Köln", "Köln"],
    ["a local time", z.iso.datetime({ local: true }), "2026-05-10T14:00", "2026-05-10"],
    ["an address", z.email({ pattern: z.regexes.unicodeEmail }), "zoë@example.com", "zoë"],
    ["a no-break space", z.string().regex(/^\d+\s€$/), "20\u00a0€", "20€"],
    ["a default", z.object({ a: z.number().default(1), b: z.number() }), { b: 1 }, { a: 1 }],
    ["an intersection", z.object({ a: z.number() }).and(z.object({ b: z.number() })), { a: 1, b: 1 }, { a: 1 }],
  ])("from zod, with %s", (_, v, good, bad) => {
    expect([v.safeParse(good).success, v.safeParse(bad).success]).toEqual([true, false]);
    for (const target of ["draft-7", "draft-2020-12"].slice(0, v instanceof z.ZodURL ? 1 : 2))
      expectOnlyFirst(z.toJSONSchema(z.object({ v }), { target }), good, bad);
  });

  it.each([null, []])("taking no arguments if its properties are %j", (properties) => {
    const admit = admits(object(properties, { required: null }));
    expect([admit({}), admit({ v: 1 })]).toEqual([true, false]);
  });
});
