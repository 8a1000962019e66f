import { newId } from "../../base/random.js";
import type { Run } from "../../model/run.js";
import { openCalls } from "../../store/calls.js";
import { insertRun, saveRun } from "../../store/runs.js";
import type { Tx } from "../../store/transaction.js";
import type { GuardDeps } from "../deps.js";
import { commit } from "../lifecycle/commit.js";

/** An implicit run that is idle at `idleAt`. It is due then, or when it expires if that is sooner. */
export function withIdleAt({ settings }: GuardDeps, run: Run, idleAt: number): Run {
  return { ...run, idleAt, dueAt: Math.min(idleAt, run.createdAt + settings.runs.expireMs) };
}

export function hasExpired({ settings }: GuardDeps, run: Run, nowMs: number): boolean {
  return nowMs >= run.createdAt + settings.runs.expireMs;
}

/**
 * Ends an implicit run that has expired while in use, and returns its successor, which takes over its waiting holds.
 * The old run is left closed and due, so that any process gives it its verdict.
 */
export async function rollOver(deps: GuardDeps, tx: Tx, expired: Run, idleAt: number): Promise<Run> {
  const id = newId("run", tx.now, deps.random);
  const previous = { id: expired.id, historyMs: deps.settings.runs.expireMs };
  const successor = withIdleAt(deps, { ...expired, id, previous, createdAt: tx.now }, idleAt);
  await saveRun(tx, { ...expired, state: "closed", next: id, dueAt: tx.now });
  await insertRun(tx, successor);
  for (const call of await openCalls(tx, expired.id)) {
    // One that is running stays, and moves by itself if it comes to wait.
    if (call.owner === null) await commit(deps, tx, call, { type: "moved", run: id });
  }
  return successor;
}
