import { messageOf } from "../../base/problem.js";
import { Refusal } from "../../base/refusal.js";
import type { Run, RunVerdict } from "../../model/run.js";
import { openCalls } from "../../store/calls.js";
import { getRun } from "../../store/queries.js";
import { saveRun } from "../../store/runs.js";
import type { Tx } from "../../store/transaction.js";
import type { GuardDeps } from "../deps.js";
import { LEASE_MS } from "../lifecycle/leases.js";
import { conclude, type RunActions } from "./conclude.js";
import type { ImplicitRuns } from "./implicit.js";
import { hasExpired, rollOver, withIdleAt } from "./roll-over.js";

/** How often a run that waits for people looks at its holds: soon at first, and less often as time goes on. */
const MIN_LOOK_MS = 250;
const MAX_LOOK_MS = 3000;

/** Closes runs, when asked or when they are due, and sees that each gets its verdict. */
export class RunFinisher {
  private readonly finishing = new Map<string, Promise<RunVerdict>>();

  constructor(
    private readonly deps: GuardDeps,
    private readonly implicit: ImplicitRuns,
    private readonly actions: RunActions,
  ) {}

  /** Withdraws the run's holds. */
  async finish(id: string): Promise<RunVerdict> {
    const run = await this.change(id, close);
    return run.verdict ?? this.concludeOnce(run);
  }

  /** Undefined while the run waits for its holds. Once they are decided, any process gives it its verdict. */
  async finishAfterHolds(id: string): Promise<RunVerdict | undefined> {
    const run = await this.change(id, (tx, found) =>
      found.waiting || !(found.state === "closed" || isOverdue(found, tx.now))
        ? waitOrClose(tx, found)
        : close(tx, found),
    );
    return run.waiting ? undefined : (run.verdict ?? this.concludeOnce(run));
  }

  /** For a run that has expired or, if it is implicit, gone idle. One that waits for a person is not idle. */
  async finishIfDue(id: string): Promise<void> {
    const run = await this.deps.store.write(async (tx) => {
      const found = await getRun(tx.db, id);
      if (!found || found.dueAt === null || found.dueAt > tx.now) return undefined;
      if (found.waiting) return waitOrClose(tx, found);
      if (found.state !== "open" || found.openedBy !== null) return close(tx, found);
      const { deps } = this;
      const waiting = (await openCalls(tx, id)).length > 0;
      const idleAt = waiting ? tx.now + deps.settings.runs.idleMs : (found.idleAt ?? found.dueAt);
      if (idleAt <= tx.now) return close(tx, found);
      if (hasExpired(deps, found, tx.now)) await rollOver(deps, tx, found, idleAt);
      else await saveRun(tx, withIdleAt(deps, found, idleAt));
      return undefined;
    });
    if (run && !run.waiting) await this.concludeOnce(run);
  }

  private change(id: string, apply: (tx: Tx, run: Run) => Promise<Run>): Promise<Run> {
    return this.deps.store.write(async (tx) => {
      const found = await getRun(tx.db, id);
      if (!found) throw new Refusal("not_found", "There is no such run.");
      return found.verdict ? found : apply(tx, found);
    });
  }

  private concludeOnce(run: Run): Promise<RunVerdict> {
    if (run.openedBy === null) this.implicit.forget(run.agent.id);
    const verdict = this.finishing.get(run.id) ?? this.leased(run).finally(() => this.finishing.delete(run.id));
    this.finishing.set(run.id, verdict);
    return verdict;
  }

  /** The run stays due a lease from now for as long as this process works on it. If it dies, another carries on. */
  private async leased(run: Run): Promise<RunVerdict> {
    const { clock, log } = this.deps;
    const renew = (): void => {
      cancel = clock.after(LEASE_MS / 4, renew);
      this.change(run.id, close).catch((error: unknown) =>
        log.warn({ run: run.id, error: messageOf(error) }, "could not renew the lease of a run"),
      );
    };
    let cancel = clock.after(LEASE_MS / 4, renew);
    try {
      return await conclude(this.deps, this.actions, run);
    } finally {
      cancel();
    }
  }
}

function isOverdue({ state, openedBy, dueAt }: Run, nowMs: number): boolean {
  return state === "open" && openedBy !== null && dueAt !== null && dueAt <= nowMs;
}

/** From here on its token does not work and no call can be claimed in it. */
async function close(tx: Tx, open: Run): Promise<Run> {
  const expired = open.expired ?? (isOverdue(open, tx.now) || undefined);
  const run: Run = { ...open, state: "closed", waiting: undefined, expired, dueAt: tx.now + LEASE_MS };
  await saveRun(tx, run);
  return run;
}

async function waitOrClose(tx: Tx, found: Run): Promise<Run> {
  const { waitedAt = tx.now } = found;
  const undecided = (await openCalls(tx, found.id)).some(({ undoOf }) => undoOf === undefined);
  if (!undecided) return close(tx, { ...found, waitedAt });
  const lookMs = Math.min(MAX_LOOK_MS, Math.max(MIN_LOOK_MS, Math.ceil((tx.now - waitedAt) / 20)));
  const run: Run = { ...found, state: "closed", waiting: true, waitedAt, dueAt: tx.now + lookMs };
  await saveRun(tx, run);
  return run;
}
