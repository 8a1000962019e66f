import { canonical, type Json } from "../base/json.js";
import type { Finding } from "../model/receipt.js";
import type { Observed } from "./observe.js";
import type { Expected } from "./test-schema.js";

/** Each way in which a case did not go as expected; empty if it passed. */
export function unmetExpectations(expected: Expected, observed: Observed): string[] {
  const lacking = [...new Set(observed.lacking)];
  if (lacking.length > 0) return lacking.map((key) => `needs the fact ${key}, which the case does not give`);
  const { word, messages = [], requirements = [], findings = [] } = observed;
  if (word !== expected.expect) return [`expected ${expected.expect}, got ${word}`, ...reasons(observed)];

  const unmet = ruleProblems(expected, observed);
  for (const text of (expected.message ?? []).filter((each) => !messages.some((said) => said.includes(each)))) {
    unmet.push(`no message holds "${text}"`, ...messages.map((said) => `  ${said}`));
  }
  const approvers = [...new Set(requirements.flatMap((each) => each.approvers ?? []))].sort();
  if (expected.approvers && canonical(expected.approvers.toSorted()) !== canonical(approvers)) {
    unmet.push(`expected the approvers ${expected.approvers.join(", ")}, got ${approvers.join(", ") || "any"}`);
  }
  const quorum = Math.max(0, ...requirements.map((each) => each.quorum));
  if (expected.quorum && expected.quorum !== quorum)
    unmet.push(`expected a quorum of ${expected.quorum}, got ${quorum}`);
  if (expected.undo && canonical(expected.undo) !== canonical(observed.undo ?? null))
    unmet.push(`expected the undo ${JSON.stringify(expected.undo)}, got ${JSON.stringify(observed.undo ?? null)}`);
  if (expected.findings && !pairUp(expected.findings, findings)) {
    unmet.push(`expected the findings ${JSON.stringify(expected.findings)}, got`, ...findings.map(findingLine));
  }
  return unmet;
}

/** A denial that comes from a broken rule would otherwise pass for the denial that the case means. */
function ruleProblems({ rules, errors }: Expected, { hits = [] }: Observed): string[] {
  const fired = hits.filter(({ error }) => error === undefined);
  const failed = hits.filter(({ error }) => error !== undefined);
  const absent = (ids: string[] = [], among: typeof hits): string[] =>
    ids.filter((id) => among.every((hit) => hit.id !== id));
  const unnamed = (ids: string[] = [], among: typeof hits): typeof hits =>
    among.filter(({ id, decisive }) => decisive && !ids.includes(id));
  const problems = [
    ...absent(rules, fired).map((id) => `${id} did not fire`),
    ...(rules ? unnamed(rules, fired) : []).map(({ id }) => `${id} fired too`),
    ...absent(errors, failed).map((id) => `${id} was evaluated without an error`),
    ...unnamed(errors, failed).map(({ id, error }) => `${id} could not be evaluated: ${error}`),
  ];
  return [...new Set(problems)];
}

function reasons({ hits = [], messages = [], findings = [] }: Observed): string[] {
  const fired = [...new Set(hits.filter(({ error }) => error === undefined).map(({ id }) => id))];
  const failed = hits.filter(({ error }) => error !== undefined && messages.every((said) => !said.includes(error)));
  return [
    ...(fired.length > 0 ? [`  fired: ${fired.join(", ")}`] : []),
    ...failed.map(({ id, error }) => `  ${id} could not be evaluated: ${error}`),
    ...messages.map((said) => `  ${said}`),
    ...findings.map(findingLine),
  ];
}

function findingLine({ kind, record, path, expected, actual }: Finding): string {
  return `  ${JSON.stringify({ kind, record, path, expected, actual })}`;
}

/** The most exact expectation picks first, so that a vague one does not take its finding. */
function pairUp(wanted: NonNullable<Expected["findings"]>, findings: Finding[]): boolean {
  const left: Record<string, Json | undefined>[] = [...findings];
  for (const one of wanted.map(Object.entries).sort((a, b) => b.length - a.length)) {
    const index = left.findIndex((found) =>
      one.every(([key, value]) => canonical(found[key] ?? null) === canonical(value)),
    );
    if (index < 0) return false;
    left.splice(index, 1);
  }
  return left.length === 0;
}
