import { cut } from "../../base/visible.js";
import type { Approval } from "../../model/approval.js";
import type { Call } from "../../model/call.js";
import { peeking } from "../../store/calls.js";
import { redactMessages } from "../../store/message-redaction.js";
import { lastUserMessage } from "../../store/messages.js";
import { getRun } from "../../store/queries.js";
import type { Tx } from "../../store/transaction.js";
import type { GuardDeps } from "../deps.js";

const MAX_SHOWN_CHARS = 2000;

/** What the user had last said when the call was held, redacted for an approver. */
export async function lastSaid({ registry, settings }: GuardDeps, tx: Tx, call: Call): Promise<Approval["lastSaid"]> {
  const reader = peeking(tx);
  const run = await getRun(reader.db, call.run);
  if (!run) return undefined;
  const said =
    (await lastUserMessage(reader, run.id)) ?? (run.previous && (await lastUserMessage(reader, run.previous.id)));
  if (!said) return undefined;
  const [shown] = await redactMessages(reader, run, [said], {
    access: registry.access({ agent: call.agent }),
    rulebook: registry.rulebook,
    secrets: settings.secrets,
    current: call,
  });
  return shown && { text: cut(shown.text, MAX_SHOWN_CHARS), at: shown.at, source: shown.source };
}
