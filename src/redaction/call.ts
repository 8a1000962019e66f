import type { Json } from "../base/json.js";
import type { Call } from "../model/call.js";
import type { Finding, RuleHit } from "../model/receipt.js";
import { redactFindings, redactText, redactValue } from "./redact.js";
import { maskSecrets } from "./secrets.js";

export interface CallRedactor {
  value<T extends Json>(value: T): T;
  text(text: string): string;
  findings(findings: Finding[]): Finding[];
  rules<T extends Pick<RuleHit, "message" | "error">>(hits: T[]): T[];
}

/** Makes parts of a call fit to leave the store: without its secret arguments and its redacted fields. */
export function redactCall(call: Call): CallRedactor {
  const { redact, secrets } = call;
  const sources = (): Json[] => [
    call.args,
    ...valuesOf(call.facts),
    ...call.evidence.flatMap(({ before, after }) => [before ?? null, after ?? null]),
  ];
  const text = (prose: string): string =>
    maskSecrets(redact.length > 0 ? redactText(prose, redact, sources()) : prose, secrets);
  return {
    text,
    value: <T extends Json>(value: T) => maskSecrets(redactValue(value, redact) as T, secrets),
    findings: (findings) =>
      maskSecrets(redactFindings(findings, redact), secrets).map((finding) =>
        finding.record === undefined ? finding : { ...finding, record: text(finding.record) },
      ),
    rules: (hits) =>
      hits.map((hit) => ({
        ...hit,
        ...(hit.message !== undefined && { message: text(hit.message) }),
        ...(hit.error !== undefined && { error: text(hit.error) }),
      })),
  };
}

/** A call's findings as its reader may see them. */
export type Show = (call: Call, findings: Finding[]) => Finding[];

export const inFull: Show = (call, findings) => redactCall(call).findings(findings);

export function valuesOf(facts: Call["facts"]): Json[] {
  return Object.values(facts).map((fact) => ("value" in fact ? fact.value : null));
}
