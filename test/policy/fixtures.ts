import type { JsonObject } from "../../src/base/json.js";
import type { ToolDefinition } from "../../src/base/mcp.js";
import { buildRulebook } from "../../src/config/load.js";
import { Facts, type FactTable } from "../../src/expr/facts.js";
import type { Context } from "../../src/expr/types.js";
import { accessFor } from "../../src/policy/access.js";
import { buildCatalog } from "../../src/policy/catalog.js";

export const BOT = { id: "bot", roles: ["agent", "support"] };

export const definition = (name: string, more: object = {}) => ({
  name,
  inputSchema: { type: "object" },
  ...more,
});

const file = (path: string, value: object) => ({ path, text: JSON.stringify(value, null, 1) });

export function rulebookOf(policies: object[], adapters: Record<string, object | undefined> = { desk: undefined }) {
  return buildRulebook({
    adapters: Object.fromEntries(
      Object.entries(adapters).map(([name, adapter]) => [name, adapter ? file(`${name}.yaml`, adapter) : null]),
    ),
    policies: policies.map((policy, index) => file(`policy-${index}.yaml`, policy)),
  });
}

/** One upstream, `desk`, with these tools. */
export function desk(tools: ToolDefinition[], policies: object[] = [{ allow: ["desk.*"] }], adapter?: object) {
  const rulebook = rulebookOf(policies, { desk: adapter });
  const catalog = buildCatalog(rulebook, [{ name: "desk", prefix: "", tools }]);
  return { rulebook, catalog, access: accessFor(rulebook, catalog, BOT) };
}

export const contextOf = (args: JsonObject, facts: FactTable = {}, run = "run_1"): Context => ({
  vars: { args, tool: "desk.refund", agent: BOT, run: { id: run, subject: {} } },
  nowMs: 0,
  facts: new Facts(facts),
  maxSteps: 10_000,
});
