import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { tests as specification } from "@bufbuild/cel-spec/testdata/conformance.js";
import { expect, it } from "vitest";
import { ProblemsError } from "../../src/base/problem.js";
import { compileExpression } from "../../src/expr/compile.js";
import { evaluate } from "../../src/expr/evaluate.js";
import { ROOT } from "../support/program.js";
import { contextOf, namesOf } from "./fixture.js";

/** The cases that give a value where CEL gives another, or an error, under the words of docs/expressions.md for why. */
const DIFFERENCES = {
  "compared in NFC": ["no_string_normalization"],
  "millisecond precision": ["toString_timestamp_nanos", "add_duration_nanos_over", "add_duration_nanos_under"],
  "`timestamp` and `duration`": ["toType_timestamp", "toType_duration"],
  "the year 0": ["from_string_under"],
  "292 years": ["sub_time_duration_over", "sub_time_duration_under"],
  "`%` works on doubles": ["mod_not_support"],
  "Map keys are strings": ["map_key_float"],
  "`.?` on a value that is not a map": ["map_null_entry_no_such_key", "map_present_key_invalid_field"],
};

type Value = Record<string, unknown> & {
  listValue?: { values?: Value[] };
  mapValue?: { entries?: { key: Value; value: Value }[] };
};
type Case = {
  name: string;
  expr: string;
  value?: Value;
  typedResult?: { result?: Value };
  evalError?: object;
  bindings?: Record<string, { value: Value }>;
  checkOnly?: boolean;
  container?: string;
};
type Suite = { suites?: Suite[]; tests?: { original: Case }[] };

const casesIn = ({ suites = [], tests = [] }: Suite): Case[] => [
  ...tests.map(({ original }) => original),
  ...suites.flatMap(casesIn),
];

/** Bytes, unsigned ints and messages come out as a symbol, which equals nothing that the evaluator can give. */
function plain(value: Value): unknown {
  if (value.listValue) return (value.listValue.values ?? []).map(plain);
  const { entries = [] } = value.mapValue ?? {};
  if (value.mapValue) return Object.fromEntries(entries.map((entry) => [plain(entry.key), plain(entry.value)]));
  if ("nullValue" in value) return null;
  if ("int64Value" in value || "doubleValue" in value) return Number(value.int64Value ?? value.doubleValue);
  return value.stringValue ?? value.boolValue ?? value.typeValue ?? Symbol("unsupported");
}

function run({ expr, bindings = {} }: Case) {
  const values = Object.entries(bindings).map(([name, { value }]) => [name, plain(value)]);
  const vars = Object.fromEntries(values.filter(([, value]) => typeof value !== "symbol" && !Number.isNaN(value)));
  try {
    return evaluate(compileExpression(expr), namesOf(), contextOf({ vars }));
  } catch (error) {
    if (error instanceof ProblemsError) return { error: error.message };
    throw error;
  }
}

function outcomeOf(each: Case) {
  const result = run(each);
  if ("error" in result) return each.evalError ? "agrees" : "refused";
  if (each.evalError) return "differs";
  const expected = plain(each.value ?? each.typedResult?.result ?? { boolValue: true });
  // JSON, in which results leave the evaluator, has one zero.
  return result.value === expected || isDeepStrictEqual(result.value, expected) ? "agrees" : "differs";
}

it("gives no other value than the CEL specification's cases, but for the documented differences", () => {
  // The cases left out are for a type checker, or for protocol buffers' namespaces.
  const cases = casesIn(specification as Suite).filter(({ checkOnly, container }) => !checkOnly && container !== "x");
  const outcomes = cases.map(outcomeOf);
  const having = (outcome: string) => cases.filter((_, at) => outcomes[at] === outcome).map(({ name }) => name);
  expect(having("differs").sort()).toEqual(Object.values(DIFFERENCES).flat().sort());
  expect({ agrees: having("agrees").length, refused: having("refused").length }).toMatchInlineSnapshot(`
    {
      "agrees": 1004,
      "refused": 1300,
    }
  `);

  const page = readFileSync(join(ROOT, "docs/expressions.md"), "utf8");
  for (const words of Object.keys(DIFFERENCES)) expect(page).toContain(words);
});
