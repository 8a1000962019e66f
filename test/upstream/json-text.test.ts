import fc from "fast-check";
import { expect, it } from "vitest";
import { inspectJson, parseExact, TooDeep } from "../../src/base/json-text.js";

it("reads whatever JavaScript wrote as JSON.parse does", () => {
  const property = fc.property(fc.json({ stringUnit: "binary-ascii" }), (text) => {
    expect(parseExact(text, 1000)).toEqual(JSON.parse(text));
  });
  fc.assert(property, { seed: 6, numRuns: 1000 });
});

it("keeps the digits of every integer", () => {
  const property = fc.property(fc.bigInt(), fc.string(), (id, before) => {
    const [, parsed] = parseExact(`[${JSON.stringify(before)},${id}]`, 8) as [string, number | string];
    expect(String(parsed)).toBe(String(id));
  });
  fc.assert(property, { seed: 6, numRuns: 1000 });
});

it("names a number that would be rounded or become null, but not one inside a string", () => {
  expect(inspectJson('{"a\\\\":-9007199254740993}', 8)).toMatchObject({ kind: "inexact", first: "-9007199254740993" });
  expect(inspectJson("[1e999]", 8)).toMatchObject({ kind: "inexact" });
  expect(inspectJson('["\\"[[[[9007199254740993", 0.30000000000000004]', 1)).toBeUndefined();
});

it("allows exactly the given depth", () => {
  expect(parseExact("[[{}],[{}]]", 3)).toEqual([[{}], [{}]]);
  expect(() => parseExact("[[{}]]", 2)).toThrow(TooDeep);
});

it("does not make JSON of a text that is none", () => {
  expect(() => parseExact("{9007199254740993:1}", 8)).toThrow(SyntaxError);
});
