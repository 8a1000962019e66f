import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, it } from "vitest";
import { FUNCTIONS } from "../../src/expr/functions.js";
import { METHODS } from "../../src/expr/methods.js";
import { loadParser } from "../../src/sql/parser.js";
import { errorOf, valueOf } from "./fixture.js";

const manual = readFileSync(new URL("../../docs/expressions.md", import.meta.url), "utf8");

describe("the manual", () => {
  beforeAll(loadParser);
  const examples = [...manual.matchAll(/`([^`]+)` → `([^`]+)`/g)].map(([, source, value]) => [source!, value!]);

  it.each(examples)("is right that %s gives %s", (source, value) => expect(valueOf(source)).toEqual(JSON.parse(value)));

  it("names every function and method", () => {
    const names = [...FUNCTIONS.keys(), ...METHODS.keys()];
    expect(names.filter((name) => !new RegExp(`[\`.]${name}[(\`]`).test(manual))).toEqual([]);
    expect(examples.length).toBeGreaterThan(20);
  });
});

describe("functions", () => {
  it.each([
    ["[round(1.005, 2), round(-2.5), round(1234, -2), round(-0.1)]", [1.01, -3, 1200, 0]],
    ["[sum([]), abs(-2), abs(-2.5), min([3]), max(1, 2.5, 2)]", [0, 2, 2.5, 3, 2.5]],
    ["distinct([1, 1.0, '1', {'a': 1, 'b': 2}, {'b': 2, 'a': 1}])", [1, "1", { a: 1, b: 2 }]],
    ["timestamp('2025-10-01 08:00:00.123456')", "2025-10-01T08:00:00.123Z"],
    ["timestamp('2025-10-01T08:00-05:00')", "2025-10-01T13:00:00Z"],
    ["timestamp('2025-10-01 08:00:00+02')", "2025-10-01T06:00:00Z"],
    ["today - duration('1d12h') == '2025-09-29T12:00:00Z'", true],
    ["days_between('2025-10-02', '2025-09-30T23:59:00Z')", -2],
    ["[now.getHours('Asia/Kolkata'), now.getHours('-05:00'), now.getHours('UTC')]", [19, 8, 13]],
    ["now.getDayOfWeek('Pacific/Kiritimati') - now.getDayOfWeek()", 1],
    ["['06:59', '07:00'].map(t, timestamp('2025-03-09T' + t).getHours('America/New_York'))", [1, 3]],
    ["'a.b'.replace('.', '$&')", "a$&b"],
    ["by_path({'a': [{'k': 53}, {'k': 53, 'b': null}, {}], 'c': {}}, ['k'])", { "a[53].k": 53, "a[53#2].k": 53 }],
    [
      String.raw`parse_yaml('---\na: ["no", Off, 2025-01-01, 1:30]\n---\n')`,
      [{ a: ["no", false, "2025-01-01", "1:30"] }],
    ],
    ["[from_base64('w6k='), from_base64('/w=='), merge([])]", ["é", null, {}]],
    ["'ab'.find_all('x*')", ["", "", ""]],
  ])("%s", (source, expected) => expect(valueOf(source)).toEqual(expected));

  it.each([
    ["timestamp('2025-02-30')", "not a date"],
    ["timestamp('10/01/2025')", "not a date"],
    ["timestamp('2025-10-01T00:00:00+99:99')", "not a date"],
    ["now == 'soon'", "not a date"],
    ["duration('30')", "not a duration"],
    ["duration('')", "not a duration"],
    ["now.getHours('Mars/Olympus')", "time zone"],
    ["min([])", "empty"],
    ["max([null])", "cannot compare"],
    ["sum([1, null])", "null"],
    ["sum(['1'])", "a string"],
    ["double('')", "not a number"],
    ["merge([{}, 1])", "cannot merge a number"],
    ["parse_json('{')", "not JSON"],
    ["from_base64('a!')", "not base64"],
    ["parse_yaml('a: [')", "not YAML"],
    ["parse_yaml('{kind: A, kind: B}')", "DUPLICATE_KEY"],
    ["parse_yaml('[&a 1, *a]')", "alias"],
    ["parse_yaml('{kind: A, <<: {kind: B}}')", '"<<"'],
    ["parse_yaml('!!binary a2luZA==: B')", "tag"],
    ["parse_yaml('a: .inf')", "JSON cannot hold"],
    [String.raw`parse_yaml('%YAML 1.1\n---\na: 1')`, "directive"],
    [String.raw`parse_yaml('a: 1 # \u2028kind: B')`, "line break"],
    ["quote(null)", "does not work on null"],
    [String.raw`quote("a\\' or 1=1")`, "backslash"],
    ["'a'.matches('(?=a)')", "not valid RE2"],
  ])("%s is an error", (source, reason) => expect(errorOf(source)).toContain(reason));

  it("matches in linear time, where backtracking would never end", () => {
    const args = { text: `${"a".repeat(5000)}!` };
    expect(valueOf("[args.text.matches('^(a+)+$'), args.text.find_all('^(a|aa)+$')]", { args })).toEqual([false, []]);
  });
});
