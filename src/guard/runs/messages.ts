import { Refusal } from "../../base/refusal.js";
import { MAX_CONVERSATION_CHARS, type NewMessage } from "../../model/message.js";
import type { Identity } from "../../model/receipt.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { conversationSize, insertMessages, lastCallId } from "../../store/messages.js";
import { getRun } from "../../store/queries.js";
import type { GuardDeps } from "../deps.js";

/** Adds to a run's conversation for its orchestrator. Returns how many messages the run then has. */
export async function postMessages(
  deps: GuardDeps,
  id: string,
  messages: readonly NewMessage[],
  by: Identity,
): Promise<number> {
  const run = await getRun(deps.store.db, id);
  if (!run) throw new Refusal("not_found", "There is no such run.");
  // Rules act on what the user said, so the agent must not be able to say it, whatever its roles.
  if (by.id === run.agent.id) throw new Refusal("forbidden", "An agent cannot post messages to its own run.");
  if (run.openedBy !== null && run.openedBy !== by.id)
    throw new Refusal("forbidden", "Only the orchestrator that opened this run can post messages to it.");
  return recordMessages(deps, id, messages, by);
}

/** Stores all of the messages or none. `session` names the client's window that a hook's prompt came from. */
export async function recordMessages(
  { store, batch, settings }: GuardDeps,
  id: string,
  messages: readonly NewMessage[],
  by: Identity,
  session?: string,
): Promise<number> {
  // The reads that came before these messages may still be in memory.
  if (!(await batch.flush())) throw new Error("the run's latest calls could not be stored");
  return store.write(async (tx) => {
    await tx.lock(`messages:${id}`);
    const run = await getRun(tx.db, id);
    if (run?.state !== "open") throw new Refusal("conflict", "This run has ended, so it takes no more messages.");
    const size = await conversationSize(tx.db, id);
    const count = size.count + messages.length;
    if (count > settings.bounds.history)
      throw new Refusal("invalid", `A run can have at most ${settings.bounds.history} messages (bounds.history).`);
    if (messages.reduce((chars, { text }) => chars + text.length, size.chars) > MAX_CONVERSATION_CHARS)
      throw new Refusal("invalid", `A run's messages can have at most ${MAX_CONVERSATION_CHARS} characters in all.`);

    const after = (await lastCallId(tx.db, id)) ?? (run.previous && (await lastCallId(tx.db, run.previous.id)));
    const stored = messages.map((each) => ({
      ...each,
      text: maskSecrets(each.text, settings.secrets),
      at: tx.now,
      after,
    }));
    await insertMessages(tx, stored, { run: id, from: size.count, session, encrypt: settings.secretKey !== undefined });
    // No text: the log cannot be redacted afterwards, and which values are hidden may show only in later calls.
    tx.audit("run.messages", { id, by: by.id, roles: messages.map(({ role }) => role), source: messages[0]?.source });
    return count;
  });
}
