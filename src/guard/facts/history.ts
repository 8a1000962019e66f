import type { JsonObject } from "../../base/json.js";
import type { Fact } from "../../expr/facts.js";
import type { Call } from "../../model/call.js";
import { CHECK_TOOL_ID } from "../../policy/catalog.js";
import { callsOfRun, findCall, type Reader } from "../../store/calls.js";
import { getRun } from "../../store/queries.js";
import { resultValue } from "../../upstream/result.js";

export interface HistoryOptions {
  limit: number;
  /** The moment from which it looks back. */
  atMs: number;
  /** A call to leave out. */
  without?: string | undefined;
  /** A call at which to stop, for looking back at what it saw. */
  before?: string | undefined;
}

/** A run's calls as rules see them. Each counts once: a repeat stands in only for a first call from another run. */
export async function historyOf(
  store: Reader,
  run: string,
  { limit, atMs, without, before }: HistoryOptions,
  /** Is given, by each call's id, the size of the history up to and including that call. */
  places?: Map<string, number>,
): Promise<Fact> {
  const entries = new Map<string, JsonObject>();
  for await (const stored of callsInView(store, run, atMs)) {
    if (stored.id === before) break;
    places?.set(stored.id, entries.size);
    if (stored.id === without || stored.state === "claimed" || stored.tool === CHECK_TOOL_ID) continue;
    if (stored.undoOf !== undefined) continue;
    if (stored.repeatOf !== undefined && entries.has(stored.repeatOf)) continue;
    if (entries.size === limit) return { error: `this run has more than ${limit} calls (bounds.history)` };
    const call = stored.repeatOf === undefined ? stored : ((await findCall(store, stored.repeatOf)) ?? stored);
    entries.set(call.id, historyEntry(call));
    places?.set(stored.id, entries.size);
  }
  return { value: [...entries.values()] };
}

/** An implicit run's successor still sees what came before the boundary, for as long as a run can last. */
async function* callsInView(store: Reader, run: string, atMs: number): AsyncGenerator<Call> {
  const previous = (await getRun(store.db, run))?.previous;
  if (previous) yield* callsOfRun(store, previous.id, undefined, atMs - previous.historyMs);
  yield* callsOfRun(store, run);
}

function historyEntry({ tool, args, outcome, reply, delivery, evidence: [first] }: Call): JsonObject {
  const entry: JsonObject = { tool, args, outcome, before: first?.before ?? null, after: first?.after ?? null };
  // A result that was too large to keep is absent, so a rule that reads it fails closed.
  if (reply !== undefined || delivery !== "accepted") entry.result = reply ? resultValue(reply) : null;
  return entry;
}
