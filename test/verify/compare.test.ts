import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { isObject, type Json } from "../../src/base/json.js";
import { differences, matches, mismatches, same } from "../../src/verify/compare.js";
import { listChange } from "../../src/verify/items.js";
import { leaves, valueAt } from "../../src/verify/paths.js";

describe("matching", () => {
  it.each<[Json, Json]>([
    [17, "17"],
    ["17.50", 17.5],
    ["2025-10-01T13:00:00Z", "2025-10-01 15:00:00.000+02:00"],
    ["2025-10-01", "2025-10-01T00:00:00"],
    [{ a: { b: 1 } }, { a: { b: 1, c: 2 }, d: 3 }],
    [[{ sku: "a" }], [{ sku: "a", price: 1 }]],
    [{ a: null }, {}],
    [{ constructor: null }, {}],
    [{ a: { b: null } }, { a: null }],
  ])("takes %j to be met by %j", (expected, actual) => {
    expect(matches(expected, actual)).toBe(true);
  });

  it.each<[Json, Json]>([
    ["007", "7"],
    [7, "007"],
    ["1.0", "1"],
    ["12345678901234567890", "12345678901234567891"],
    [9007199254740992, "9007199254740992"],
    [0, ""],
    [0, null],
    [2, true],
    ["true", true],
    ["2025-10-01T13:00:00.000001Z", "2025-10-01T13:00:00.000002Z"],
    ["2025-02-30", "2025-03-02"],
    ["2025-13-01", "2026-01-01"],
    [[1], [1, 2]],
    [
      [1, 2],
      [2, 1],
    ],
    [[], null],
    [{ a: null }, { a: "" }],
    [{ a: null }, null],
    [{ length: 1 }, "x"],
    [JSON.parse('{"__proto__": 1}'), {}],
  ])("does not take %j to be met by %j", (expected, actual) => {
    expect(matches(expected, actual)).toBe(false);
  });

  it("names each field that disagrees", () => {
    expect(mismatches({ a: { b: 1, c: 2 }, d: [1] }, { a: { b: 1, c: 3 } })).toEqual([
      { path: "a.c", expected: 2, actual: 3 },
      { path: "d", expected: [1], actual: null },
    ]);
  });
});

describe("differences", () => {
  it("lists changed, added and removed fields, and no change of spelling", () => {
    expect(differences({ a: 1, b: { c: 1 }, d: 1, n: 5, z: null }, { a: 2, b: { c: 1, e: 1 }, n: "5" })).toEqual([
      { path: "a", before: 1, after: 2 },
      { path: "b.e", after: 1 },
      { path: "d", before: 1 },
    ]);
  });

  it("counts a record that appears as one difference", () => {
    expect(differences(null, { a: 1, b: 2 })).toEqual([{ path: "", before: null, after: { a: 1, b: 2 } }]);
  });
});

describe("for any values", () => {
  const json = fc.jsonValue({ maxDepth: 4 }).map((value): Json => JSON.parse(JSON.stringify(value)));
  const holds = <T extends unknown[]>(property: fc.IProperty<T>) => fc.assert(property, { seed: 1, numRuns: 500 });

  it("a value meets itself and has not changed", () => {
    holds(fc.property(json, (value) => matches(value, value) && same(value, value)));
  });

  it("an object meets any subset of its fields", () => {
    const subset = (value: Json): Json =>
      isObject(value)
        ? Object.fromEntries(
            Object.entries(value)
              .slice(1)
              .map(([k, v]) => [k, subset(v)]),
          )
        : value;
    holds(fc.property(json, (value) => matches(subset(value), value)));
  });

  it("the same fields differ in both directions", () => {
    const paths = (a: Json, b: Json) =>
      differences(a, b)
        .map(({ path }) => path)
        .sort();
    holds(fc.property(json, json, (a, b) => same(paths(a, b), paths(b, a))));
  });

  it("a field is found by its path, whatever its key holds", () => {
    holds(fc.property(json, (value) => leaves(value).every((leaf) => valueAt(value, leaf.path) === leaf.value)));
  });

  it("an item put anywhere in a list is the only one added, even beside its twin", () => {
    holds(
      fc.property(fc.array(json), json, fc.nat(), (items, item, at) => {
        const change = listChange([...items, item], [...items, item].toSpliced(at % (items.length + 1), 0, item), "id");
        expect(change).toEqual({ added: [item], removed: [], edited: [] });
      }),
    );
  });
});
