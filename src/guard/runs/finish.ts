import { sleep } from "../../base/clock.js";
import { Refusal } from "../../base/refusal.js";
import type { Run, RunVerdict } from "../../model/run.js";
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
import type { ImplicitRuns } from "./implicit.js";
import { hasExpired, rollOver, withIdleAt } from "./roll-over.js";
import { computeRunVerdict } from "./verdict.js";

/** How long a process may take over a verdict before another starts on it too. The first to be stored stands. */
const FINISH_LEASE_MS = 600_000;

export class RunFinisher {
  private readonly finishing = new Map<string, Promise<RunVerdict>>();

  constructor(
    private readonly deps: GuardDeps,
    private readonly implicit: ImplicitRuns,
    /** Whether this process is still answering a call of the run, a plain read included. */
    private readonly busyWith: (run: string) => boolean,
  ) {}

  async finish(id: string): Promise<RunVerdict> {
    const run = await this.deps.store.write(async (tx) => {
      const found = await getRun(tx.db, id);
      if (!found) throw new Refusal("not_found", "There is no such run.");
      return found.verdict ? found : close(tx, found);
    });
    return run.verdict ?? this.concludeOnce(run);
  }

  /** For a run that has expired or, if it is implicit, gone idle. One that waits for a person is not idle. */
  async finishIfDue(id: string): Promise<void> {
    const run = await this.deps.store.write(async (tx) => {
      const found = await getRun(tx.db, id);
      if (!found || found.dueAt === null || found.dueAt > tx.now) return undefined;
      if (found.state !== "open" || found.openedBy !== null) return close(tx, found);
      const { deps } = this;
      const waiting = (await openCalls(tx, id)).length > 0;
      const idleAt = waiting ? tx.now + deps.settings.runs.idleMs : (found.idleAt ?? found.dueAt);
      if (idleAt <= tx.now) return close(tx, found);
      if (hasExpired(deps, found, tx.now)) await rollOver(deps, tx, found, idleAt);
      else await saveRun(tx, withIdleAt(deps, found, idleAt));
      return undefined;
    });
    if (run) await this.concludeOnce(run);
  }

  private concludeOnce(run: Run): Promise<RunVerdict> {
    if (run.openedBy === null) this.implicit.forget(run.agent.id);
    const verdict = this.finishing.get(run.id) ?? this.conclude(run).finally(() => this.finishing.delete(run.id));
    this.finishing.set(run.id, verdict);
    return verdict;
  }

  private async conclude(run: Run): Promise<RunVerdict> {
    const { deps } = this;
    await this.quiesce(run.id);
    if (!(await deps.batch.flush())) throw new Error("the run's latest calls could not be stored");
    const verdict = maskSecrets(await computeRunVerdict(deps, run, "final", inFull), deps.settings.secrets);
    return deps.store.write(async (tx) => {
      const earlier = (await getRun(tx.db, run.id))?.verdict;
      if (earlier) return earlier;
      const { passed, findings, calls } = verdict;
      await saveRun(tx, { ...run, state: "finished", verdict, finishedAt: tx.now, dueAt: null });
      tx.audit("run.finished", { id: run.id, agent: run.agent.id, passed, findings, calls });
      tx.count("run", passed ? "passed" : "failed");
      if (passed) return verdict;
      const summary = `A run of ${run.agent.id} did not pass. ${findings[0]?.message}`;
      await openIncident(deps, tx, {
        kind: "run_failed",
        about: run.id,
        run: run.id,
        agent: run.agent.id,
        summary,
        findings,
      });
      return verdict;
    });
  }

  /** Withdraws the run's open holds and waits for its running calls, those of a dead process included. */
  private async quiesce(run: string): Promise<void> {
    const { store, clock, settings, waiters } = this.deps;
    for (
      const until = clock.now() + settings.deadlineMs + 2 * LEASE_MS;
      clock.now() < until;
      await sleep(clock, POLL_MS / 5)
    ) {
      const open = await store.write(async (tx) => {
        const calls = await openCalls(tx, run);
        for (const call of calls)
          if (call.state === "held") await commit(this.deps, tx, call, { type: "rejected", reason: "withdrawn" });
        return calls;
      });
      for (const { id } of open) waiters.wake(id);
      if (open.length === 0 && !this.busyWith(run)) return;
    }
  }
}

/** From here on its token does not work and no call can be claimed in it. */
async function close(tx: Tx, open: Run): Promise<Run> {
  const run: Run = { ...open, state: "closed", dueAt: tx.now + FINISH_LEASE_MS };
  await saveRun(tx, run);
  return run;
}
