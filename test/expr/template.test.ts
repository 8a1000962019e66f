import { describe, expect, it } from "vitest";
import type { Json } from "../../src/base/json.js";
import { compileTemplate, render, type RenderOptions, renderText } from "../../src/expr/template.js";
import { contextOf, namesOf } from "./fixture.js";

const schema = { properties: { id: {}, text: {}, gone: {}, limit: { default: 10 }, item: { properties: { a: {} } } } };
const given = { schema, args: { id: 17, text: "a/b ${args.id}", gone: null } };
const rendered = (source: Json, options?: RenderOptions) =>
  render(compileTemplate(source), namesOf(), contextOf(given), options);

describe("templates", () => {
  it("keep the type of a lone expression, and make text of the rest", () => {
    expect(rendered({ a: "${args.id}", b: ["#${args.id} ${[1]}", 2], c: "$5 {x}" })).toEqual({
      value: { a: 17, b: ["#17 [1]", 2], c: "$5 {x}" },
    });
  });

  it("never evaluate what a value holds", () => {
    expect(rendered("<${args.text}>")).toEqual({ value: "<a/b ${args.id}>" });
  });

  it("find the end of an expression past braces and quotes", () => {
    expect(rendered(`\${{"k": "}"}.k}\${"\${"}x}`)).toEqual({ value: "}${x}" });
  });

  it("drop a left-out argument at any depth, and keep an explicit null", () => {
    const source = {
      limit: "${args.limit}",
      deep: [{ a: "${args.item.a}" }],
      gone: "${args.gone}",
      sum: "${args.limit + 1}",
    };
    expect(rendered(source)).toEqual({ value: { deep: [{}], gone: null, sum: 11 } });
    expect(rendered("${args.limit}")).toEqual({ value: undefined });
    expect(rendered({ a: "${args.typo}" })).toEqual({ error: "args.typo: no such field" });
  });

  it("encode values and nothing else", () => {
    expect(rendered("/t/${args.text}", { encode: encodeURIComponent })).toEqual({
      value: "/t/a%2Fb%20%24%7Bargs.id%7D",
    });
    expect(rendered("${args.id}", { encode: (text) => `<${text}>` })).toEqual({ value: "<17>" });
  });

  it("leave out what is skipped", () => {
    const skip: RenderOptions["skip"] = (expression) => expression.mentions.has("result");
    expect(rendered({ a: "${result.id}", b: "#${result.id}", c: "${args.id}" }, { skip })).toEqual({
      value: { c: 17 },
    });
  });

  it("show a part of a message that fails as a question mark", () => {
    expect(renderText(compileTemplate("${args.id} is ${1 / 0}."), namesOf(), contextOf(given))).toBe("17 is ?.");
  });

  it("report every bad string, each at its place", () => {
    const locateAt = (path: unknown[]) => (offset: number) => ({ file: path.join("."), line: 1, column: offset + 1 });
    expect(() => compileTemplate({ a: ["ok ${1 = 2}"], b: "x ${args.id" }, locateAt)).toThrow(
      /a\.0:1:8 [^]*b:1:3 .*never closed/,
    );
  });
});
