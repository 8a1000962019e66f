import { isObject } from "../base/json.js";
import type { FactTable } from "../expr/facts.js";
import { historyOf } from "../guard/facts/history.js";
import { messagesOf } from "../guard/facts/messages.js";
import type { Call } from "../model/call.js";
import type { Reader } from "../store/calls.js";
import { getRun } from "../store/queries.js";
import type { OfflineCall, Situation } from "./evaluate-offline.js";

/** A stored call as its agent sent it. */
export function sentCall({ tool, args, fixed = [] }: Call): OfflineCall {
  return { tool, args: Object.fromEntries(Object.entries(args).filter(([name]) => !fixed.includes(name))) };
}

/** What a stored call was evaluated on. Its history takes a read of the whole run, so that comes from `storedHistory`. */
export async function storedSituation(store: Reader, call: Call): Promise<Situation> {
  const subject = (await getRun(store.db, call.run))?.terms.subject;
  return {
    agent: call.agent,
    user: call.user,
    run: { id: call.run, subject: isObject(subject) ? subject : {} },
    nowMs: call.judgedAt ?? call.createdAt,
    facts: [recordsReadBefore(call), call.facts],
    used: ({ key }) => call.usage?.[key] ?? 0,
  };
}

/** The calls before it in its run, with the outcomes that they have now, and the messages before it. */
export async function storedHistory(store: Reader, call: Call, limit: number): Promise<FactTable> {
  const options = { limit, before: call.id, atMs: call.createdAt };
  return { history: await historyOf(store, call.run, options), messages: await messagesOf(store, call.run, options) };
}

/** The whole records that a write's own checks read beforehand, which a new rule may want. */
function recordsReadBefore({ evidence }: Call): FactTable {
  return Object.fromEntries(
    evidence.flatMap(({ record, part, before }) =>
      record === undefined || part !== "" || before === undefined ? [] : [[record, { value: before }]],
    ),
  );
}
