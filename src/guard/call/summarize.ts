import { Facts } from "../../expr/facts.js";
import { renderText } from "../../expr/template.js";
import { computeVerdict } from "../../policy/verdict.js";
import { redactMessage } from "../facts/redactions.js";
import { type CallContext, checksOf } from "./context.js";
import type { Draft, StepResult } from "./step.js";

/** The line that an approver reads first. It may need lookups, so it is made before the transaction that holds. */
export async function summarize(context: CallContext, draft: Draft): Promise<StepResult> {
  const { call } = draft;
  const { entry, names, facts } = checksOf(context, call);
  const template = entry.summary;
  if (!template || context.mode === "observe" || !mayBeHeld(draft)) return {};
  const known = new Facts();
  const text = await facts.evaluate((scope) => renderText(template, names, scope), { facts: known, cached: true });
  return { summary: redactMessage(text, known.table(), call.redact, context.access, context.rulebook) };
}

function mayBeHeld({ call, policy }: Draft): boolean {
  if (!policy || policy.denied) return false;
  const { assessment } = policy;
  return (
    assessment.charges.some(({ hit }) => hit.then === "hold") ||
    computeVerdict(assessment, call.effect, {}).action === "hold"
  );
}
