import { sleep } from "../../base/clock.js";
import type { Run, RunVerdict } from "../../model/run.js";
import type { RunUndo } from "../../model/undo.js";
import { inFull } from "../../redaction/call.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { openCalls } from "../../store/calls.js";
import { getRun } from "../../store/queries.js";
import { saveRun } from "../../store/runs.js";
import type { Tx } from "../../store/transaction.js";
import type { GuardDeps } from "../deps.js";
import { commit } from "../lifecycle/commit.js";
import { openIncident } from "../lifecycle/incidents.js";
import { LEASE_MS } from "../lifecycle/leases.js";
import { POLL_MS } from "../lifecycle/waiters.js";
import { everDeferred, type SendDeferred, settleDeferred } from "./deferred.js";
import { computeRunVerdict, statementOf } from "./verdict.js";

/** What the end of a run needs of the pipeline. */
export interface RunActions {
  /** Whether this process is still answering a call of the run, a plain read included. */
  busyWith(run: string): boolean;
  sendDeferred: SendDeferred;
  /** Absent in a trial's baseline, which only observes. */
  undo: ((run: Run) => Promise<RunUndo>) | undefined;
}

/**
 * Takes a closed run to its verdict: check the end state, send or drop the deferred calls, undo if it failed. What is
 * acted on is stored first, and the first process to store it decides, so any process can carry on from there.
 */
export async function conclude(deps: GuardDeps, actions: RunActions, run: Run): Promise<RunVerdict> {
  await quiesce(deps, actions, run.id);
  if (!(await deps.batch.flush())) throw new Error("the run's latest calls could not be stored");
  const { secrets } = deps.settings;
  let verdict = run.failed ?? run.checked ?? maskSecrets(await computeRunVerdict(deps, run, "final", inFull), secrets);

  const defers = (await everDeferred(deps, run)).length > 0;
  if (defers && !run.failed) {
    const checked = await agreeOn(deps, run, "checked", verdict);
    const ids = await everDeferred(deps, run);
    verdict = maskSecrets(await settleDeferred(deps, run, ids, checked, actions.sendDeferred), secrets);
  }
  if (actions.undo && run.terms.on_failure === "undo" && callsForUndo(verdict)) {
    verdict = await agreeOn(deps, run, "failed", verdict);
    if (callsForUndo(verdict)) verdict = { ...verdict, undo: await actions.undo(run) };
  }
  if (defers || verdict.undo) verdict = { ...verdict, statement: maskSecrets(await statementOf(deps, run), secrets) };
  return deps.store.write((tx) => storeVerdict(deps, tx, run.id, verdict));
}

/** Work that may well be right is not thrown away because a read failed. */
function callsForUndo({ findings }: RunVerdict): boolean {
  return findings.some(({ unreadable }) => !unreadable);
}

function agreeOn({ store }: GuardDeps, run: Run, stage: "checked" | "failed", own: RunVerdict): Promise<RunVerdict> {
  return store.write(async (tx) => {
    const stored = (await getRun(tx.db, run.id)) ?? run;
    const earlier = stored.verdict ?? stored[stage];
    if (!earlier) await saveRun(tx, { ...stored, [stage]: own });
    return earlier ?? own;
  });
}

async function storeVerdict(deps: GuardDeps, tx: Tx, id: string, verdict: RunVerdict): Promise<RunVerdict> {
  const closed = await getRun(tx.db, id);
  if (!closed || closed.verdict) return closed?.verdict ?? verdict;
  // Another process, which read the system at another moment, has found that it failed and is undoing it.
  if (closed.failed && !verdict.undo) throw new Error("another process is undoing this run; ask again");
  const { passed, findings, calls, undo } = verdict;
  const stages = { checked: undefined, failed: undefined };
  const run: Run = { ...closed, ...stages, state: "finished", verdict, finishedAt: tx.now, dueAt: null };
  await saveRun(tx, run);
  tx.audit("run.finished", { id, agent: run.agent.id, user: (run.user ?? run.agent).id, passed, findings, calls });
  if (run.openedBy !== null) await deps.announcer.announce(tx, { type: "run.finished", run });
  if (passed) return verdict;
  const undone = undo ? ` Writes undone: ${undo.restored.length}. Not undone: ${undo.not_restored.length}.` : "";
  const summary = `A run of ${run.agent.id} did not pass. ${findings[0]?.message}${undone}`;
  await openIncident(deps, tx, { kind: "run_failed", about: id, run: id, agent: run.agent.id, summary, findings });
  return verdict;
}

/** Withdraws the agent's open holds and waits for its running calls, those of a dead process included. */
async function quiesce(deps: GuardDeps, actions: RunActions, run: string): Promise<void> {
  const { store, clock, settings, waiters } = deps;
  const untilMs = clock.now() + settings.deadlineMs + 2 * LEASE_MS;
  for (; clock.now() < untilMs; await sleep(clock, POLL_MS / 5)) {
    const open = await store.write(async (tx) => {
      const calls = (await openCalls(tx, run)).filter(({ undoOf }) => undoOf === undefined);
      for (const call of calls)
        if (call.state === "held") await commit(deps, tx, call, { type: "rejected", reason: "withdrawn" });
      return calls;
    });
    for (const { id } of open) waiters.wake(id);
    if (open.length === 0 && !actions.busyWith(run)) return;
  }
}
