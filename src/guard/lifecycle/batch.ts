import type { Clock } from "../../base/clock.js";
import type { Log } from "../../base/log.js";
import { messageOf } from "../../base/problem.js";
import type { AnsweredCall } from "../../model/call.js";
import { insertCalls } from "../../store/calls.js";
import type { Store } from "../../store/store.js";
import { auditAnswer } from "./audit.js";

/** The longest that the record of a plain read waits in memory. */
const WINDOW_MS = 50;
const BATCH = 256;
const RETRY_MS = 1000;
const MAX_WAITING = 10_000;

/** Stores, in batches, the calls that changed nothing: plain reads, repeats and calls refused before their claim. */
export class CallBatch {
  private waiting: AnsweredCall[] = [];
  private writing = 0;
  private last: Promise<boolean> = Promise.resolve(true);
  private cancel: (() => void) | undefined;

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** True once the store has been out for so long that further calls would go unrecorded. */
  get full(): boolean {
    return this.waiting.length + this.writing >= MAX_WAITING;
  }

  add(call: AnsweredCall): void {
    if (this.full) return;
    if (this.waiting.push(call) === BATCH) void this.flush();
    else this.cancel ??= this.clock.after(WINDOW_MS, () => void this.flush());
  }

  /** Resolves to whether everything added so far is on disk. */
  flush(): Promise<boolean> {
    this.stop();
    if (this.waiting.length === 0) return this.last;
    const calls = this.waiting;
    this.waiting = [];
    // With no batch under way, whatever an earlier one could not store is in this one.
    const earlier = this.writing === 0 || this.last;
    this.writing += calls.length;
    const written = this.store.write(async (tx) => {
      await insertCalls(tx, calls);
      for (const call of calls) auditAnswer(tx, call);
    });
    this.last = written
      .then(
        () => true,
        (error: unknown) => this.keep(calls, error),
      )
      .then(async (stored) => (await earlier) && stored)
      .finally(() => (this.writing -= calls.length));
    return this.last;
  }

  stop(): void {
    this.cancel?.();
    this.cancel = undefined;
  }

  private async keep(calls: AnsweredCall[], error: unknown): Promise<boolean> {
    this.log.error({ error: messageOf(error), calls: calls.length }, "could not record calls; trying again");
    // A commit whose reply was lost has gone through, and storing its calls again could never work.
    const query = this.store.db
      .selectFrom("calls")
      .select("id")
      .where(
        "id",
        "in",
        calls.map(({ id }) => id),
      );
    const stored = new Set((await query.execute().catch(() => [])).map(({ id }) => id));
    this.waiting.unshift(...calls.filter(({ id }) => !stored.has(id)));
    this.cancel ??= this.clock.after(RETRY_MS, () => void this.flush());
    return stored.size === calls.length;
  }
}
