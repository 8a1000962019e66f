import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { runTests } from "../../src/author/run-tests.js";
import { lockText } from "../../src/config/lock.js";
import { lacksShared, SHARED } from "../support/needs.js";
import { folder, IDENTITIES, readback, ROOT } from "../support/program.js";

describe.each([
  ["tau-airline", "airline"],
  ["thinkingbox-retail", "retail"],
  ["thinkingbox-auto-insurance", "insurance"],
])("the rule book %s", (suite, upstream) => {
  it("has tests for every rule", () => {
    const { rules } = runTests([join(ROOT, "policies", `${suite}.test.yaml`)], "none").coverage;
    expect(rules.length).toBeGreaterThan(0);
    expect(rules.filter(({ covered }) => !covered)).toEqual([]);
  });

  it.skipIf(lacksShared())("fits the server's own tools", async () => {
    const { tools } = JSON.parse(readFileSync(join(SHARED!, "runs", suite, "tools.json"), "utf8"));
    const cwd = folder({
      "readback.yaml": {
        upstreams: { [upstream]: { command: "./never-started", adapter: suite } },
        policies: [join(ROOT, "policies", `${suite}.yaml`)],
        identities: IDENTITIES,
      },
      "readback.lock": lockText(new Map([[upstream, tools]])),
    });
    const { stdout } = await readback(["check", "--offline", "--json"], { cwd });
    expect(JSON.parse(stdout).problems).toEqual([]);
  });
});
