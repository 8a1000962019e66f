import type { Fact } from "../../expr/facts.js";
import type { NewMessage } from "../../model/message.js";
import type { Reader } from "../../store/calls.js";
import { messagesOfRun } from "../../store/messages.js";
import { getRun } from "../../store/queries.js";
import { historyOf, type HistoryOptions } from "./history.js";

/**
 * A run's messages as rules see them, with a `draft` that has not been sent as the last one. `calls_before` is an
 * index into the `history` of the same options, so it is counted now and not when the message was posted.
 */
export async function messagesOf(
  store: Reader,
  run: string,
  options: HistoryOptions,
  draft?: NewMessage,
): Promise<Fact> {
  const previous = (await getRun(store.db, run))?.previous;
  const stored = [
    ...(previous ? await messagesOfRun(store, previous.id, options.atMs - previous.historyMs) : []),
    ...(await messagesOfRun(store, run)),
  ];
  if (stored.length === 0 && !draft) return { value: [] };
  if (stored.some(({ undecryptable }) => undecryptable))
    return { error: "this run's messages were stored under another secret_key" };

  const places = new Map<string, number>();
  const history = await historyOf(store, run, options, places);
  if ("error" in history) return history;
  const value = stored.flatMap(({ role, text, source, at, after }) => {
    const place = after === undefined ? 0 : places.get(after);
    const cameLater = place === undefined && options.before !== undefined && at >= options.atMs;
    return cameLater ? [] : [{ role, text, ...(source && { source }), calls_before: place ?? 0 }];
  });
  return { value: draft ? [...value, { ...draft, calls_before: [...places.values()].at(-1) ?? 0 }] : value };
}
