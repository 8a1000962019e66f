import type { Json } from "../../base/json.js";
import type { RunTerms } from "../../config/rulebook.js";
import { Facts } from "../../expr/facts.js";
import type { NewMessage } from "../../model/message.js";
import type { Run, RunFinding } from "../../model/run.js";
import { endStateFindings } from "../../policy/end-state.js";
import { allHiddenFields } from "../../redaction/lookups.js";
import { quoteCondition, redactRecord } from "../../redaction/record.js";
import { hiddenInRun } from "../../store/message-redaction.js";
import type { GuardDeps } from "../deps.js";
import { FactLoader } from "../facts/loader.js";
import { redactorOfFacts } from "../facts/redactions.js";

export function factsForRun(deps: GuardDeps, run: Run, terms: RunTerms | undefined, draft?: NewMessage): FactLoader {
  return new FactLoader(deps, {
    rulebook: deps.registry.rulebook,
    agent: run.agent,
    user: run.user,
    run: { id: run.id, subject: terms?.subject ?? {}, isolated: terms?.isolated ?? false },
    history: {},
    draft,
    purpose: "run_verdict",
    deadline: { untilMs: deps.clock.now() + deps.settings.deadlineMs },
  });
}

/** Evaluates the policies' end state and the run's own on the live system. */
export async function unmetEndState(
  deps: GuardDeps,
  run: Run,
  terms: RunTerms | undefined,
  draft?: NewMessage,
): Promise<{ findings: RunFinding[]; lookups: number }> {
  const { rulebook } = deps.registry;
  const access = deps.registry.access({ agent: run.agent });
  const states = [...access.policies, { endState: terms?.endState ?? [], names: rulebook.names }];
  const facts = new Facts();
  const quote = (source: Json): string => quoteCondition(source, allHiddenFields(access, rulebook));
  const unmet = await factsForRun(deps, run, terms, draft).evaluate(
    (context) => states.flatMap(({ endState, names }) => endStateFindings(endState, names, context, quote)),
    { facts },
  );
  const table = facts.table();
  // An end state belongs to no tool, so whatever is redacted from any is redacted from it.
  const redactor = redactorOfFacts(table, access.everyRedaction, access, rulebook);
  const readFailed = Object.values(table).some((fact) => "error" in fact);
  const findings = unmet.map((each): RunFinding => (readFailed && each.error ? { ...each, unreadable: true } : each));
  const [shown, lookups] = [redactRecord(findings, redactor, []), Object.keys(table).length];
  if (shown.length === 0 || facts.get("messages") === undefined) return { findings: shown, lookups };
  // A finding may quote a message.
  const hidden = await hiddenInRun(deps.store, run, { access, rulebook, secrets: deps.settings.secrets });
  return { findings: redactRecord(shown, hidden.redactor, hidden.secrets), lookups };
}
