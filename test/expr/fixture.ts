import type { Json, JsonObject } from "../../src/base/json.js";
import { compileExpression } from "../../src/expr/compile.js";
import { evaluate } from "../../src/expr/evaluate.js";
import { Facts, type FactTable } from "../../src/expr/facts.js";
import type { Context, Names } from "../../src/expr/types.js";

export interface Given {
  args?: JsonObject;
  vars?: Record<string, Json>;
  schema?: JsonObject;
  lets?: Record<string, string>;
  facts?: FactTable;
  home?: string;
  maxSteps?: number;
}

export function namesOf({ lets = {}, home }: Given = {}): Names {
  const definitions = Object.entries(lets).map(([head, body]) => {
    const [name = "", ...params] = head.split(/[(,) ]+/).filter(Boolean);
    return [name, { name, params: head.includes("(") ? params : undefined, body: compileExpression(body) }] as const;
  });
  const desk = new Map(Object.entries({ ticket: ["id"], tickets_of: ["customer"] }));
  const lookups = new Map(Object.entries({ desk, "my-crm": new Map([["customer", ["id"]]]) }));
  return { lets: new Map(definitions), lookups, home };
}

export function contextOf({ args = {}, vars, schema, facts, maxSteps = 10_000 }: Given = {}): Context {
  const nowMs = Date.parse("2025-10-01T13:30:00Z");
  return { vars: { args, ...vars }, nowMs, facts: new Facts(facts), argsSchema: schema, maxSteps };
}

export function valueOf(source: string | JsonObject, given?: Given) {
  const result = evaluate(compileExpression(source), namesOf(given), contextOf(given));
  if ("error" in result) throw new Error(result.error);
  return result.value;
}

export function errorOf(source: string | JsonObject, given?: Given) {
  const result = evaluate(compileExpression(source), namesOf(given), contextOf(given));
  if ("value" in result) throw new Error(`it gave ${JSON.stringify(result.value)}`);
  return result.error;
}
