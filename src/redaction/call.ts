import { canonical, type Json } from "../base/json.js";
import type { ToolResult } from "../base/mcp.js";
import { lookupOfFact } from "../config/lookup-names.js";
import type { Call } from "../model/call.js";
import type { Finding, RuleHit } from "../model/receipt.js";
import { picksField, wholeAnswerOf } from "./fields.js";
import { redactRecord } from "./record.js";
import { redactResultWith } from "./redact.js";
import { Redactor } from "./redactor.js";
import { maskInResult, maskSecrets } from "./secrets.js";

export interface CallRedactor {
  value<T extends Json>(value: T): T;
  text(text: string): string;
  result(result: ToolResult): ToolResult;
  findings(findings: Finding[]): Finding[];
  rules<T extends Pick<RuleHit, "message" | "error">>(hits: T[]): T[];
}

type Known = Pick<Call, "facts"> & Partial<Pick<Call, "args" | "evidence">>;

/** A redactor that knows the values that `fields` have in these calls, and so finds them where they have no name. */
export function redactorFor(fields: readonly string[], ...calls: Known[]): Redactor {
  const redactor = new Redactor(fields);
  for (const call of calls) learnFrom(call, fields, redactor);
  return redactor;
}

export function learnFrom(
  { args = {}, facts, evidence = [] }: Known,
  fields: readonly string[],
  redactor: Redactor,
): void {
  if (redactor.isEmpty) return;
  const isBare = (lookup: string): boolean => fields.includes(wholeAnswerOf(lookup));
  redactor.learn(args);
  for (const [key, fact] of Object.entries(facts))
    if ("value" in fact) redactor.learn(fact.value, isBare(lookupOfFact(key)));
  for (const { lookups, part = "", before, after, expected } of evidence) {
    const bare = lookups.some(isBare) || picksField(fields, part);
    for (const value of [before, after, expected]) redactor.learn(value ?? null, bare);
  }
}

/** Redacts parts of a call, and what is made from them, such as a hold's summary. */
export function redactCall(call: Call): CallRedactor {
  const { secrets } = call;
  const redactor = redactorFor(call.redact, call);
  const text = (prose: string): string => maskSecrets(redactor.text(prose), secrets);
  return {
    text,
    value: <T extends Json>(value: T) =>
      maskSecrets(
        redactor.untilClear<Json>(value, (json) =>
          value === call.args ? redactor.value(json) : redactor.answer(json),
        ) as T,
        secrets,
      ),
    result: (result) => maskInResult(redactResultWith(result, redactor), secrets),
    findings: (findings) => redactRecord(findings, redactor, secrets ?? []),
    rules: (hits) => redactRecord(hits, redactor, secrets ?? []),
  };
}

/** The whole of a stored call, as pages, routes and commands get it. */
export function redactStoredCall(call: Call, fields: readonly string[], secrets: readonly string[]): Call {
  const shown = redactRecord(call, redactorFor(fields, call), secrets);
  // Two values that are both redacted look the same, and a reader must still see that the record changed.
  const evidence = shown.evidence.map((each, index) => {
    const { before, after } = call.evidence[index] ?? each;
    if (each.changed.length > 0 || before === undefined || after === undefined) return each;
    const hidden =
      canonical(before) !== canonical(after) && canonical(each.before ?? null) === canonical(each.after ?? null);
    return hidden ? { ...each, changed: [""] } : each;
  });
  return { ...shown, evidence };
}

/** A call's findings as its reader may see them. */
export type Show = (call: Call, findings: Finding[]) => Finding[];

export const inFull: Show = (call, findings) => redactCall(call).findings(findings);
