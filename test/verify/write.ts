import type { Json, JsonObject } from "../../src/base/json.js";
import { buildRulebook } from "../../src/config/load.js";
import { Facts } from "../../src/expr/facts.js";
import type { Evaluated } from "../../src/expr/types.js";
import type { Evidence } from "../../src/model/evidence.js";
import { lockKeys } from "../../src/verify/locks.js";
import { planChecks } from "../../src/verify/plan.js";
import { previewsOf } from "../../src/verify/preview.js";
import { recheck } from "../../src/verify/recheck.js";
import { verifyWrite } from "../../src/verify/verify-write.js";

/** What each lookup answers, such as `{ 'ticket("17")': … }`. */
export type World = Record<string, Json>;

const LOOKUPS = ["ticket(id)", "user(id)", "tickets_of(id)", "row(table, id)", "graph()"];

export function valueOf<T>(evaluated: Evaluated<T>): T {
  if ("error" in evaluated) throw new Error(evaluated.error);
  return evaluated.value;
}

/** One call of a tool with these checks, compiled from a real adapter. */
export function write(verify: JsonObject | JsonObject[], args: JsonObject = {}, settings: JsonObject = {}) {
  const text = JSON.stringify({
    lookups: Object.fromEntries(LOOKUPS.map((name) => [name, { tool: "get" }])),
    let: { credit_then: "before.credit" },
    tools: { get: { effect: "read" }, put: { effect: "write", verify: [verify].flat(), ...settings } },
  });
  const adapter = buildRulebook({ adapters: { desk: { path: "desk.yaml", text } }, policies: [] }).adapters.get(
    "desk",
  )!;
  const [entry, names] = [adapter.tools.get("put")![0]!, adapter.names];
  const context = (world: World, result?: Json) => ({
    vars: { args, ...(result !== undefined && { result }) },
    nowMs: 0,
    maxSteps: 10_000,
    facts: new Facts(Object.fromEntries(Object.entries(world).map(([key, value]) => [`desk.${key}`, { value }]))),
  });
  // Evidence passes through the store between any two steps.
  const stored = (evidence: Evidence[]): Evidence[] => JSON.parse(JSON.stringify(evidence));
  const plan = (world: World) => stored(valueOf(planChecks(entry, names, context(world))));
  const again = (evidence: Evidence[], world: World, result?: Json) =>
    verifyWrite(entry, names, context(world, result), stored(evidence));
  return {
    plan,
    again,
    locks: (world: World = {}) => lockKeys(entry, names, context(world)),
    verify: (before: World, after: World, result?: Json) => again(plan(before), after, result),
    previews: (world: World) => previewsOf(entry, names, plan(world)),
    recheck: (evidence: Evidence[], world: World, result?: Json) =>
      recheck(entry, names, context(world, result), stored(evidence)),
  };
}

export const TICKET = 'ticket("17")';
export const LIST = 'tickets_of("c")';
export const ticket = (value: Json): World => ({ [TICKET]: value });
export const list = (value: Json): World => ({ [LIST]: value });
