import { isObject, type Json } from "../../base/json.js";
import { lookupOfFact } from "../../config/lookup-names.js";
import { secretsIn } from "../../policy/secret-args.js";
import { redactorFor } from "../../redaction/call.js";
import { picksField } from "../../redaction/fields.js";
import { redactionsIn } from "../../redaction/lookups.js";
import { redactRecord } from "../../redaction/record.js";
import type { Explanation, Inquiry } from "./explain.js";
import type { Step } from "./trace.js";

/** The rules are evaluated on the real values, and what is printed is redacted afterwards. */
export function redactExplanation(
  explanation: Explanation,
  { evaluator, hiddenInMessages }: Inquiry,
  credentials: readonly string[],
): Explanation {
  const { history, ...rest } = explanation;
  const { agent, args, facts, rules } = rest;
  const access = evaluator.access(agent);
  // The history holds the results of any tool.
  const own = history === undefined ? access.redactions(rest.tool) : access.everyRedaction;
  const fields = redactionsIn(Object.keys(facts).map(lookupOfFact), own, access, evaluator.rulebook);
  const redactor = redactorFor(fields, { args, facts });
  const learn = ({ text, value = null, steps }: Step): void => {
    // Whether a comparison holds is what there is to explain.
    if (typeof value !== "boolean") redactor.learn(value, picksField(fields, text));
    steps.forEach(learn);
  };
  for (const { when, sum, by } of rules) for (const step of [when, sum, by]) if (step) learn(step);
  // A secret argument of an earlier call stands in the history, and a user may have typed it into a message.
  const secrets: Json[] = [...credentials];
  for (const call of [{ tool: rest.tool, args }, ...(Array.isArray(history) ? history : [])]) {
    const tool = isObject(call) && typeof call.tool === "string" && evaluator.tool(call.tool);
    if (tool && isObject(call.args)) secrets.push(...secretsIn(call.args, tool));
  }
  const shown = redactRecord({ ...rest, value: history }, redactor, secrets);
  const { value, ...cleared } = hiddenInMessages ? redactRecord(shown, hiddenInMessages, []) : shown;
  return { ...cleared, history: value };
}
