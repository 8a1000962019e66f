import { messageOf } from "../base/problem.js";
import { dueCalls, saveCall } from "../store/calls.js";
import { releaseLocks } from "../store/locks.js";
import type { Call } from "../store/records.js";
import { dueRuns } from "../store/runs.js";
import type { Tx } from "../store/transaction.js";
import { endHold } from "./decide.js";
import type { Finisher } from "./finish.js";
import { LEASE_MS } from "./leases.js";
import { recheckCall } from "./recheck.js";
import { recover, runApproved } from "./resume.js";
import type { Services } from "./services.js";

const LOOK_EVERY_MS = 250;
const MOST_CALLS_AT_ONCE = 64;
const MOST_RUNS_AT_ONCE = 4;

type Lane = "open" | "answered";

/**
 * Takes whatever is due in the store, whichever process left it there: approved calls, expired holds and leases,
 * rechecks, and runs that are over.
 */
export class Worker {
  /** Apart, so that the rechecks of a hanging upstream never keep an approved call or a recovery waiting. */
  private readonly calls = { open: new Set<Promise<unknown>>(), answered: new Set<Promise<unknown>>() };
  private readonly runs = new Set<Promise<unknown>>();
  private looking: Promise<void> | undefined;
  private again = false;
  private cancel: (() => void) | undefined;

  constructor(
    private readonly services: Services,
    private readonly finisher: Finisher,
  ) {}

  /** Looks now, and from then on at intervals. */
  kick(): void {
    if (this.services.stopping.aborted) return;
    this.again = this.looking !== undefined;
    this.cancel?.();
    this.looking ??= this.look()
      .catch((error: unknown) => this.complain(error))
      .finally(() => {
        this.looking = undefined;
        if (!this.services.stopping.aborted)
          this.cancel = this.services.clock.after(this.again ? 0 : LOOK_EVERY_MS, () => this.kick());
      });
  }

  async stop(): Promise<void> {
    this.cancel?.();
    await this.looking;
    await Promise.all([...this.calls.open, ...this.calls.answered, ...this.runs]);
  }

  private async look(): Promise<void> {
    const { store } = this.services;
    await this.fill("open");
    await this.fill("answered");
    if (this.runs.size >= MOST_RUNS_AT_ONCE) return;
    for (const run of await dueRuns(store, store.now(), MOST_RUNS_AT_ONCE - this.runs.size)) {
      this.track(this.runs, this.finisher.finishIfDue(run.id));
    }
  }

  private async fill(lane: Lane): Promise<void> {
    const { store, leases, wakeups } = this.services;
    const room = MOST_CALLS_AT_ONCE - this.calls[lane].size;
    if (room <= 0 || (await dueCalls(store, lane, store.now(), 1)).length === 0) return;
    for (const call of await store.write((tx) => this.take(tx, lane, room))) {
      const wake = (): void => wakeups.wake(call.id);
      if (call.owner === null) wake();
      else this.track(this.calls[lane], leases.during(call.id, call.owner, () => this.work(call)).finally(wake));
    }
  }

  private async take(tx: Tx, lane: Lane, most: number): Promise<Call[]> {
    const taken: Call[] = [];
    for (const due of await dueCalls(tx, lane, tx.now, most)) {
      if (this.services.leases.holds(due.id, due.owner)) continue;
      if (due.state === "held") {
        taken.push(await endHold(this.services, tx, due, "expired"));
        continue;
      }
      const call = { ...due, owner: this.services.random.hex(), dueAt: tx.now + LEASE_MS };
      // A run of it that died before its intent may have left its locks behind.
      if (call.state === "approved") await releaseLocks(tx, call.id);
      await saveCall(tx, call);
      taken.push(call);
    }
    return taken;
  }

  private work(call: Call): Promise<Call> {
    if (call.state === "answered") return recheckCall(this.services, call, "scheduled");
    return call.state === "approved" ? runApproved(this.services, call) : recover(this.services, call);
  }

  private track(set: Set<Promise<unknown>>, work: Promise<unknown>): void {
    const tracked: Promise<unknown> = work
      .catch((error: unknown) => this.complain(error))
      .finally(() => set.delete(tracked));
    set.add(tracked);
  }

  private complain(error: unknown): void {
    this.services.log.error({ error: messageOf(error) }, "background work failed; it stays due");
  }
}
