import { Environment } from "@marcbachmann/cel-js";
import fc from "fast-check";
import jsonLogic, { type RulesLogic } from "json-logic-js";
import { expect, it } from "vitest";
import type { Json } from "../../src/base/json.js";
import { valueOf } from "./fixture.js";

const runs = { seed: 1, numRuns: 1000 };
const args = { a: 3, b: -1.5, text: "abc", list: [1, 2, 3], none: [] };
const plain = (value: unknown) =>
  JSON.parse(JSON.stringify(value, (_, it) => (typeof it === "bigint" ? Number(it) : it)));

it("agrees with cel-js's own evaluator on what both accept", () => {
  const cel = new Environment({ unlistedVariablesAreDyn: true, enableOptionalTypes: true });
  const grammar = fc.letrec<Record<string, string>>((tie) => {
    const form = (pattern: string) => {
      const holes = [...pattern.matchAll(/[BISL]\b/g)].map(([hole]) => tie(hole));
      return fc.tuple(...holes).map((parts) => `(${pattern.replace(/[BISL]\b/g, () => parts.shift()!)})`);
    };
    const kind = (leaves: string[], forms: string) =>
      fc.oneof({ maxDepth: 4, depthIdentifier: "cel" }, fc.constantFrom(...leaves), ...forms.split(";").map(form));
    return {
      B: kind(
        ["true", "false", "has(args.a)", "has(args.z)", "args.b < args.a"],
        "B && B;B || B;!B;I < I;I >= I;I == I;S <= S;S != S;L == L;I in L;S.contains(S);S.endsWith(S);" +
          "L.all(x, x > I);L.exists(x, I / x > 0);L.exists_one(x, x == I)",
      ),
      I: kind(
        ["0", "2", "7", "int(args.b)"],
        "I + I;I - I;I * I;I / I;I % I;-I;size(S);L.size();L[I];B ? I : I;S.indexOf(S);cel.bind(y, I, y * y);L[?I].orValue(I)",
      ),
      S: kind(["''", "'b'", "string(args.text)"], "S + S;string(I);S.substring(I);S.upperAscii();S.split(S).join(S)"),
      L: kind(["[1, 0, 2]"], "[I, I];L + L;L.map(x, x + I);L.filter(x, x < I);L.map(x, x > I, x * 2)"),
    };
  });
  const outcome = (run: () => unknown) => {
    try {
      return plain(run());
    } catch {
      return "error";
    }
  };
  let values = 0;
  const agrees = (source: string) => {
    const theirs = outcome(() => cel.evaluate(source, { args }));
    if (theirs !== "error") values++;
    expect(outcome(() => valueOf(source, { args }))).toEqual(theirs);
  };
  fc.assert(fc.property(fc.oneof(...Object.values(grammar)), agrees), runs);
  expect(values).toBeGreaterThan(runs.numRuns / 3);
});

it("agrees with json-logic-js wherever no value is missing or coerced", () => {
  const grammar = fc.letrec<Record<string, unknown>>((tie) => {
    const op = (names: string, ...operands: (string | object)[]) =>
      fc
        .tuple(
          fc.constantFrom(...names.split(" ")),
          ...operands.map((it) => (typeof it === "string" ? tie(it) : fc.constant(it))),
        )
        .map(([name, ...rest]) => ({ [name]: rest }));
    const kind = (leaves: unknown[], ...forms: fc.Arbitrary<unknown>[]) =>
      fc.oneof({ maxDepth: 3, depthIdentifier: "logic" }, fc.constantFrom(...leaves), ...forms);
    const big = { ">": [{ var: "" }, 1] };
    return {
      bool: kind(
        [true, false],
        op("and or", "bool", "bool", "bool"),
        op("! !!", "list"),
        op("! !!", "text"),
        op("< <= > >= == != === !==", "number", "number"),
        op("< <=", "number", "number", "number"),
        op("in", "number", "list"),
        op("in", "text", { var: "args.text" }),
        op("all some none", "list", big),
      ),
      number: kind(
        [0, 2, { var: "args.a" }, { var: "args.b" }, { var: ["args.z", 5] }],
        op("+ - * min max", "number", "number"),
        op("/ %", "number", { var: "args.a" }),
        op("-", "number"),
        op("if", "bool", "number", "number", "number", "number"),
        op("reduce", "list", { "+": [{ var: "current" }, { var: "accumulator" }] }, "number"),
      ),
      whole: fc.integer({ min: -4, max: 4 }),
      text: kind(["", "b", { var: "args.text" }], op("cat", "text", "number"), op("substr", "text", "whole", "whole")),
      list: kind(
        [{ var: "args.list" }, { var: "args.none" }],
        op("merge", "list", "number"),
        op("filter", "list", big),
        op("map", "list", { "*": [{ var: "" }, 2] }),
      ),
    };
  });
  const agrees = (rule: unknown) => {
    const ours = valueOf({ if: [rule as Json] }, { args });
    expect(plain(ours)).toEqual(plain(jsonLogic.apply(rule as RulesLogic, { args })));
  };
  fc.assert(fc.property(fc.oneof(...Object.values(grammar)), agrees), runs);
});
