import type { FactTable } from "../../expr/facts.js";
import type { Call } from "../../model/call.js";
import type { Assessment } from "../../policy/rules.js";
import { redactRecord } from "../../redaction/record.js";
import { hiddenInRun } from "../../store/message-redaction.js";
import { getRun } from "../../store/queries.js";
import { keyWithReferences, quotesMessage, stringsIn } from "../facts/message-references.js";
import type { CallContext } from "./context.js";

type Evaluated = { facts: FactTable; assessment: Assessment };

/** What rules made of a run's messages, fit to be stored with the call and shown to all who may see that. */
export async function withoutQuotedMessages(
  { deps, access, rulebook, facts: loader }: CallContext,
  call: Call,
  texts: readonly string[],
  { facts, assessment }: Evaluated,
): Promise<Evaluated> {
  const values = Object.values(facts).map((fact) => ("value" in fact ? fact.value : null));
  const known = new Set(stringsIn([call.args, loader.scope.run.subject, call.agent.id, call.user?.id ?? null, values]));
  const quoting = new Set(Object.keys(facts).filter((key) => quotesMessage(key, texts, known)));
  const { hits, charges } = assessment;
  if (quoting.size === 0 && charges.length === 0 && !hits.some(({ message }) => message)) return { facts, assessment };

  const run = (await getRun(deps.store.db, call.run)) ?? { id: call.run };
  const hidden = await hiddenInRun(deps.store, run, {
    access,
    rulebook,
    secrets: deps.settings.secrets,
    current: call,
  });
  const redact = <T extends object>(record: T): T => redactRecord(record, hidden.redactor, hidden.secrets);
  return {
    facts: Object.fromEntries(
      Object.entries(facts).map(([key, fact]) =>
        quoting.has(key) ? [keyWithReferences(key, texts), redact(fact)] : [key, fact],
      ),
    ),
    assessment: {
      hits: hits.map(redact),
      charges: charges.map((charge) => ({ ...charge, hit: redact(charge.hit) })),
    },
  };
}
