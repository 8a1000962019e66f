import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { buildRulebook } from "../../src/config/load.js";
import { classify } from "../../src/upstream/classify.js";
import type { Attempt } from "../../src/upstream/connection.js";
import { lacksShared, SHARED } from "../support/needs.js";
import { ROOT } from "../support/program.js";

function adapterOf(name: string) {
  const path = join(ROOT, `adapters/${name}.yaml`);
  return buildRulebook({ adapters: { [name]: { path, text: readFileSync(path, "utf8") } }, policies: [] }).adapters.get(
    name,
  )!;
}

describe.skipIf(lacksShared())("against what real servers were recorded to say", () => {
  it.each([
    ["gitlab", "zereight-gitlab"],
    ["notion", "notion"],
    ["kubernetes", "kubernetes"],
  ])("the adapter %s describes just the tools that its server lists", (name, catalog) => {
    const { tools } = JSON.parse(readFileSync(join(SHARED!, `catalogs/${catalog}.json`), "utf8"));
    expect(new Set(adapterOf(name).tools.keys())).toEqual(new Set(tools.map((tool: { name: string }) => tool.name)));
  });

  it("the adapter notion gives each reply its class", () => {
    const lines = readFileSync(join(SHARED!, "errors/replies.jsonl"), "utf8").trim().split("\n");
    const rows = lines
      .map((line) => JSON.parse(line))
      .filter((row) => row.server.includes("notion") && row.reply.result);
    const adapter = adapterOf("notion");
    const classes = rows.map(({ tool, reply }) => {
      const attempt: Attempt = { end: "answered", result: reply.result };
      return classify(attempt, { adapter, kind: "mcp", call: { tool, args: {} }, nowMs: 0, maxSteps: 10_000 }).class;
    });
    expect(rows.length).toBeGreaterThan(20);
    expect(classes).toEqual(rows.map((row) => row.class));
  });
});
