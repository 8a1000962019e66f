import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isSeq, parseDocument } from "yaml";
import { instant } from "../../base/clock.js";
import { canonical, type Json, type JsonObject } from "../../base/json.js";
import { UserError } from "../../base/problem.js";
import { lookupOfFact } from "../../config/lookup-names.js";
import { readSource } from "../../config/source.js";
import type { FactTable } from "../../expr/facts.js";
import { spelling } from "../../expr/resolve.js";
import { redactorFor } from "../../redaction/call.js";
import { redactionsIn } from "../../redaction/lookups.js";
import { redactRecord } from "../../redaction/record.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { explain, type Explanation, type Inquiry } from "./explain.js";

/**
 * Adds the call to a test file, expecting the verdict that it has now. Fields that a policy redacts are removed from
 * the facts and arguments, unless the verdict rests on them; the result says whether any stayed for that reason.
 */
export function saveAsTest(
  file: string,
  inquiry: Inquiry,
  name: string | undefined,
  secrets: readonly string[] = [],
): { keptRedacted: boolean } {
  if (!/\.test\.ya?ml$/i.test(file)) throw new UserError(`The name of a test file ends in .test.yaml, unlike ${file}.`);
  const explanation = explain(inquiry);
  if (explanation.verdict === "undecided") {
    throw new UserError(`The call cannot be saved as a test: it needs ${explanation.lacking.join(", ")}.`);
  }
  const cleared = redacted(inquiry);
  const keptRedacted = canonical(expectations(explain(cleared))) !== canonical(expectations(explanation));
  const entry = testCase(keptRedacted ? inquiry : cleared, name);

  const document = parseDocument(existsSync(file) ? readSource(file).text : "");
  if (document.contents === null) document.set("cases", document.createNode([]));
  const cases = document.errors.length === 0 ? document.get("cases") : undefined;
  if (!isSeq(cases))
    throw new UserError(`${file} has no list of cases to add to. Run \`readback test ${file}\` to see why.`);
  cases.add(document.createNode(maskSecrets(entry, secrets), { aliasDuplicateObjects: false }));
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, document.toString({ lineWidth: 120 }));
  return { keptRedacted };
}

function redacted(inquiry: Inquiry): Inquiry {
  const { evaluator, call, situation } = inquiry;
  const facts = Object.fromEntries(situation.facts.flatMap((table) => Object.entries(table)));
  const every = evaluator.rulebook.policies.flatMap(({ redact }) => redact.flatMap((each) => each.fields));
  const lookups = Object.keys(facts).map(lookupOfFact);
  const fields = redactionsIn(lookups, every, evaluator.access(situation.agent), evaluator.rulebook);
  const redactor = redactorFor(fields, { args: call.args, facts });
  const args = redactor.untilClear<Json>(call.args, (value) => redactor.value(value)) as JsonObject;
  const redact = (table: FactTable): FactTable =>
    Object.fromEntries(
      Object.entries(table).map(([key, fact]) => [
        key,
        "value" in fact
          ? {
              value:
                key === "messages"
                  ? (redactRecord([fact.value], inquiry.hiddenInMessages ?? redactor, [])[0] ?? [])
                  : redactor.answer(fact.value),
            }
          : fact,
      ]),
    );
  return { ...inquiry, call: { ...call, args }, situation: { ...situation, facts: situation.facts.map(redact) } };
}

function expectations({ verdict, rules }: Explanation): JsonObject {
  const having = (wanted: string): string[] => rules.filter(({ result }) => result === wanted).map(({ id }) => id);
  return { expect: verdict, rules: having("matched"), errors: having("error") };
}

function testCase(inquiry: Inquiry, name: string | undefined): JsonObject {
  const { call, situation, stored } = inquiry;
  const explanation = explain(inquiry);
  const facts = Object.entries(explanation.facts).map(([key, fact]) => ({
    key: key.replace(/^[^.]*/, spelling),
    fact,
  }));
  const entry: Record<string, Json | undefined> = {
    name: name ?? `${call.tool}: ${explanation.verdict}${stored ? ` (${stored.id})` : ""}`,
    agent: { id: situation.agent.id, roles: [...situation.agent.roles] },
    user: situation.user && { id: situation.user.id, roles: [...situation.user.roles] },
    now: instant(situation.nowMs),
    subject: situation.run.subject,
    call: call.tool,
    args: call.args,
    facts: Object.fromEntries(facts.flatMap(({ key, fact }) => ("value" in fact ? [[key, fact.value]] : []))),
    unreadable: facts.filter(({ fact }) => "error" in fact).map(({ key }) => key),
    history: explanation.history,
    messages: explanation.conversation,
    used: Object.fromEntries(explanation.rules.flatMap(({ id, limit }) => (limit?.used ? [[id, limit.used]] : []))),
    ...expectations(explanation),
  };
  const says = (pair: [string, Json | undefined]): pair is [string, Json] =>
    pair[1] !== undefined && !["{}", "[]"].includes(JSON.stringify(pair[1]));
  return Object.fromEntries(Object.entries(entry).filter(says));
}
