import { messageOf } from "../../base/problem.js";
import type { Call, CallIn } from "../../model/call.js";
import { dueCalls } from "../../store/calls.js";
import { dueRuns } from "../../store/runs.js";
import type { Tx } from "../../store/transaction.js";
import type { GuardDeps } from "../deps.js";
import { commit } from "../lifecycle/commit.js";
import { recheckCall } from "../recheck/recheck.js";
import type { RunFinisher } from "../runs/finish.js";
import { recover } from "./recover.js";
import { runApproved } from "./run-approved.js";

const LOOK_EVERY_MS = 250;
const MAX_CALLS_AT_ONCE = 64;
const MAX_RUNS_AT_ONCE = 4;

type Taken = CallIn<"claimed" | "approved" | "journaled" | "answered">;
type Lane = "open" | "answered";

/**
 * Takes whatever is due in the store, whichever process left it there: approved calls, expired holds and leases,
 * rechecks, and runs that are over.
 */
export class Worker {
  /** Apart, so that the rechecks of a hanging upstream never keep an approved call or a recovery waiting. */
  private readonly calls = { open: new Set<Promise<unknown>>(), answered: new Set<Promise<unknown>>() };
  private readonly runs = new Set<Promise<unknown>>();
  private readonly sweeps = new Set<Promise<unknown>>();
  private looking: Promise<void> | undefined;
  private again = false;
  private cancel: (() => void) | undefined;

  constructor(
    private readonly deps: GuardDeps,
    private readonly finisher: RunFinisher,
  ) {}

  /** Looks now, and from then on at intervals. */
  kick(): void {
    if (this.deps.stopping.aborted) return;
    this.again = this.looking !== undefined;
    this.cancel?.();
    this.looking ??= this.look()
      .catch((error: unknown) => this.logFailure(error))
      .finally(() => {
        this.looking = undefined;
        if (!this.deps.stopping.aborted)
          this.cancel = this.deps.clock.after(this.again ? 0 : LOOK_EVERY_MS, () => this.kick());
      });
  }

  async stop(): Promise<void> {
    this.cancel?.();
    await this.looking;
    await Promise.all([...this.calls.open, ...this.calls.answered, ...this.runs, ...this.sweeps]);
  }

  private async look(): Promise<void> {
    const { store } = this.deps;
    await this.fill("open");
    await this.fill("answered");
    // Not awaited, since a lock may need a lookup and an upstream may hang.
    if (this.sweeps.size === 0) this.track(this.sweeps, this.deps.lockUpdater.sweep(this.deps));
    if (this.runs.size >= MAX_RUNS_AT_ONCE) return;
    for (const run of await dueRuns(store, store.now(), MAX_RUNS_AT_ONCE - this.runs.size)) {
      this.track(this.runs, this.finisher.finishIfDue(run.id));
    }
  }

  private async fill(lane: Lane): Promise<void> {
    const { store, leases, waiters } = this.deps;
    const room = MAX_CALLS_AT_ONCE - this.calls[lane].size;
    if (room <= 0 || (await dueCalls(store, lane, store.now(), 1)).length === 0) return;
    for (const call of await store.write((tx) => this.take(tx, lane, room))) {
      const wake = (): void => waiters.wake(call.id);
      if (call.owner === null) wake();
      else this.track(this.calls[lane], leases.during(call.id, call.owner, () => this.work(call)).finally(wake));
    }
  }

  private async take(tx: Tx, lane: Lane, limit: number): Promise<Taken[]> {
    const taken: Taken[] = [];
    for (const due of await dueCalls(tx, lane, tx.now, limit)) {
      if (this.deps.leases.holds(due.id, due.owner)) continue;
      const event =
        due.state === "held"
          ? ({ type: "rejected", reason: "expired" } as const)
          : ({ type: "taken_over", owner: this.deps.random.hex() } as const);
      taken.push(await commit(this.deps, tx, due, event));
    }
    return taken;
  }

  private work(call: Taken): Promise<Call> {
    if (call.state === "answered") return recheckCall(this.deps, call, "scheduled");
    return call.state === "approved" ? runApproved(this.deps, call) : recover(this.deps, call);
  }

  private track(set: Set<Promise<unknown>>, work: Promise<unknown>): void {
    const tracked: Promise<unknown> = work
      .catch((error: unknown) => this.logFailure(error))
      .finally(() => set.delete(tracked));
    set.add(tracked);
  }

  private logFailure(error: unknown): void {
    this.deps.log.error({ error: messageOf(error) }, "background work failed; it stays due");
  }
}
