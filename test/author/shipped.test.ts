import { join, relative } from "node:path";
import { describe, expect, it } from "vitest";
import { runTests } from "../../src/author/run-tests.js";
import { dataFilesIn, statOf } from "../../src/config/paths.js";
import { loadParser } from "../../src/sql/parser.js";
import { ROOT } from "../support/program.js";

await loadParser();

const files = ["adapters", "policies", "examples"]
  .map((name) => join(ROOT, name))
  .flatMap((folder) => (statOf(folder) ? dataFilesIn(folder) : []))
  .filter((file) => file.endsWith(".test.yaml"))
  .map((file) => relative(ROOT, file));

/** An example's tests are about its own readback.yaml. */
const configOf = (file: string) => join(ROOT, ...file.split("/").slice(0, 2), "readback.yaml");

describe("the shipped tests", () => {
  it.each(files)("in %s pass", (file) => {
    const { passed, files: results } = runTests([join(ROOT, file)], configOf(file));
    expect(results.flatMap(({ cases }) => cases).filter(({ failures }) => failures.length > 0)).toEqual([]);
    expect(passed).toBeGreaterThan(0);
  });

  it("cover every rule of the recipes", () => {
    const { rules } = runTests([join(ROOT, "policies/recipes")], "none").coverage;
    expect(new Set(rules.map(({ file }) => file)).size).toBe(7);
    expect(rules.filter(({ covered }) => !covered)).toEqual([]);
  });
});
