import { type Clock, sleep } from "../base/clock.js";
import { canonical, type Json } from "../base/json.js";
import type { Guard } from "../guard/guard.js";
import type { RunChange, RunVerdict } from "../model/run.js";
import { getCall } from "../store/queries.js";
import { decideHolds } from "./holds.js";
import type { Trial } from "./trial-file.js";

const POLL_MS = 20;

/** Whether a run's writes, less those that were undone, add up to a change. One that no read showed counts as one. */
export function leavesChanges(changes: readonly RunChange[], undone: ReadonlySet<string>): boolean {
  const fields = new Map<string, { before: Json; after: Json }>();
  for (const { call, record, path, before = null, after = null } of changes) {
    if (undone.has(call)) continue;
    if (record === undefined) return true;
    const key = canonical([record, path ?? ""]);
    fields.set(key, { before: (fields.get(key) ?? { before }).before, after });
  }
  return [...fields.values()].some(({ before, after }) => canonical(before) !== canonical(after));
}

/** The writes that `on_failure` undid. Its holds are decided now, so that none is left to run in a later attempt. */
export async function undoneWrites(
  guard: Guard,
  { undo }: RunVerdict,
  { trial, clock, signal }: { trial: Trial; clock: Clock; signal: AbortSignal },
): Promise<Set<string>> {
  const undone = new Set(undo?.restored.map(({ call }) => call));
  const held = undo?.not_restored.filter(({ outcome }) => outcome === "held") ?? [];
  if (held.length === 0) return undone;
  const decided = new AbortController();
  const collect = async (): Promise<void> => {
    for (const { call, undo: id = "" } of held) {
      let stored = await getCall(guard.store.db, id);
      for (; stored && stored.state !== "answered" && !signal.aborted; stored = await getCall(guard.store.db, id))
        await sleep(clock, POLL_MS, signal);
      if (stored?.outcome === "verified") undone.add(call);
    }
  };
  await Promise.all([collect().finally(() => decided.abort()), decideHolds(guard, trial.holds, decided.signal)]);
  return undone;
}
