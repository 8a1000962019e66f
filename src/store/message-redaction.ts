import type { Json } from "../base/json.js";
import type { Rulebook } from "../config/rulebook.js";
import type { Call } from "../model/call.js";
import type { Message } from "../model/message.js";
import type { Run } from "../model/run.js";
import { learnFrom } from "../redaction/call.js";
import { allHiddenFields, hiddenFieldsOf, type Redactions } from "../redaction/lookups.js";
import { redactResultWith } from "../redaction/redact.js";
import { Redactor } from "../redaction/redactor.js";
import { maskSecrets } from "../redaction/secrets.js";
import { callsOfRun, type Reader } from "./calls.js";

export interface MessageRedactions {
  access: Redactions;
  rulebook: Rulebook;
  secrets: readonly string[];
  /** A call whose latest facts are not stored yet. */
  current?: Call;
}

/** People repeat values without their field's name, so the run's calls are read to learn which values are hidden. */
export async function hiddenInRun(
  store: Reader,
  run: Pick<Run, "id" | "previous">,
  { access, rulebook, secrets: credentials, current }: MessageRedactions,
): Promise<{ redactor: Redactor; secrets: Json[] }> {
  const redactor = new Redactor(allHiddenFields(access, rulebook));
  const secrets: Json[] = [...credentials];
  const learn = (call: Call): void => {
    learnFrom(call, hiddenFieldsOf(call, access, rulebook), redactor);
    if (call.reply) redactResultWith(call.reply, redactor);
    secrets.push(...(call.secrets ?? []));
  };
  if (!redactor.isEmpty) {
    for (const id of [run.previous?.id, run.id])
      if (id !== undefined) for await (const call of callsOfRun(store, id)) learn(call);
    if (current) learn(current);
  }
  return { redactor, secrets };
}

export async function redactMessages(
  store: Reader,
  run: Run,
  messages: readonly Message[],
  redactions: MessageRedactions,
): Promise<Message[]> {
  if (messages.length === 0) return [];
  const { redactor, secrets } = await hiddenInRun(store, run, redactions);
  return redactor.untilClear([...messages], (all) =>
    all.map((message) => ({ ...message, text: maskSecrets(redactor.text(message.text), secrets) })),
  );
}
