import { findLookup, lookupOfFact } from "../../config/lookup-names.js";
import type { Rulebook } from "../../config/rulebook.js";
import { Facts, type FactTable } from "../../expr/facts.js";
import { lookupsOf } from "../../expr/mentions.js";
import { evaluateRules, type Assessment } from "../../policy/rules.js";
import { computeVerdict } from "../../policy/verdict.js";
import { fieldsBelow } from "../../redaction/fields.js";
import { outOfScope, scopeOf } from "../../verify/may-change.js";
import { planChecks } from "../../verify/plan.js";
import { redactMessage, redactionsIn } from "../facts/redactions.js";
import { denial, type Ending, type Work } from "./context.js";

export interface Judged {
  assessment: Assessment;
  /** Whether the call is denied whatever its limits have used. */
  denied: boolean;
  /** What the rules looked up. */
  facts: FactTable;
}

export async function applyRules(work: Work): Promise<Judged> {
  const { call, reading, access } = work;
  const known = new Facts();
  const assessment = await reading.with((context) => evaluateRules(access, call.tool, context), {
    facts: known,
    cached: true,
  });
  const facts = known.size > 0 ? known.table() : {};
  for (const hit of known.size > 0 ? [...assessment.hits, ...assessment.charges.map((charge) => charge.hit)] : []) {
    hit.message &&= redactMessage(hit.message, facts, work);
    hit.error &&= redactMessage(hit.error, facts, work);
  }
  call.judgedAt = reading.nowMs;
  call.facts = { ...call.facts, ...facts };
  return { assessment, facts, denied: !call.shadow && computeVerdict(assessment, call.effect, {}).action === "deny" };
}

/** Reads the records that the write's checks name, and keeps it within its run's `may_change`. */
export async function readBefore(work: Work, looked: FactTable): Promise<Ending | undefined> {
  const { call, entry, tool, reading, access, caller } = work;
  if (entry.effect === "read") return undefined;
  const { rulebook } = reading.from;
  // What the rules have just read under the lock need not be read again.
  const facts = new Facts(Object.fromEntries(Object.entries(looked).filter(([key]) => neverCached(key, rulebook))));
  const planned = await reading.with((context) => planChecks(entry, tool.adapter.names, context), { facts });
  if ("error" in planned)
    return { outcome: "failed", why: `The record could not be read beforehand: ${planned.error}` };
  call.evidence = planned.value;

  const readers = planned.value.flatMap(({ lookups }) => lookups);
  const redacted = redactionsIn(readers, call.redact, access, rulebook);
  const parts = planned.value.map(({ part }) => part).join(" ");
  call.redact = [...new Set([...redacted, ...fieldsBelow(redacted, parts)])];

  const mayChange = caller.run?.terms.mayChange;
  if (mayChange === undefined) return undefined;
  const scope = await reading.with((context) => scopeOf(mayChange, rulebook.names, context), { facts });
  if ("error" in scope) return denial("run.may_change", "What this run may change cannot be told.", scope.error);
  const excess = outOfScope(scope.value, entry, tool.adapter.names, planned.value);
  return excess === undefined ? undefined : denial("run.may_change", excess);
}

function neverCached(factKey: string, rulebook: Rulebook): boolean {
  const found = findLookup(lookupOfFact(factKey), rulebook);
  if (!found || found.lookup.cacheMs !== undefined) return false;
  const { select, source } = found.lookup;
  const parts = source.kind === "sql" ? [] : (source.kind === "tool" ? source.args : source.path).expressions;
  return [...parts, ...(select ? [select] : [])].every((part) => lookupsOf(part, found.adapter.names).length === 0);
}
