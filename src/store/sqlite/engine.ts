import { CompiledQuery } from "kysely";
import { type Clock, sleep } from "../../base/clock.js";
import { appendToLog, readMeta, saveMeta } from "../audit-log.js";
import type { Engine, EngineOptions, Work } from "../engine.js";
import { migrate } from "../migrations.js";
import type { Db } from "../schema.js";
import { Tx } from "../transaction.js";
import { retryWhileBusy } from "./open.js";

const JOBS_PER_COMMIT = 64;
/** Turns of the event loop. One with nothing to do takes microseconds, so an idle process does not wait. */
const GATHER_TURNS = 16;
const GATHER_MS = 5;

const BEGIN = CompiledQuery.raw("begin immediate");
const COMMIT = CompiledQuery.raw("commit");
const ROLLBACK = CompiledQuery.raw("rollback");
const SAVEPOINT = CompiledQuery.raw("savepoint job");
const RELEASE = CompiledQuery.raw("release savepoint job");
const UNDO = CompiledQuery.raw("rollback to savepoint job");

interface Job {
  /** Does the work, and returns how to tell the caller once it is committed. */
  run(tx: Tx): Promise<() => void>;
  fail(error: unknown): void;
}

/** One writer at a time. Jobs that arrive together share one commit, and one that throws is undone alone. */
export class SqliteEngine implements Engine {
  readonly kind = "sqlite";
  private readonly clock: Clock;
  private readonly queue: Job[] = [];
  private draining: Promise<void> | undefined;
  private contended = false;

  constructor(
    readonly db: Db,
    private readonly options: EngineOptions,
  ) {
    this.clock = options.clock;
  }

  migrate(): Promise<void> {
    return this.exclusively((db) => migrate(db, this.kind));
  }

  now(): number {
    return this.clock.now();
  }

  write<T>(work: Work<T>): Promise<T> {
    return new Promise((resolve, fail) => {
      const run = async (tx: Tx): Promise<() => void> => {
        const value = await work(tx);
        return () => resolve(value);
      };
      this.queue.push({ run, fail });
      this.draining ??= this.drain();
    });
  }

  /** Each commit chains its own entries. */
  async chainAudit(): Promise<void> {}

  async close(): Promise<void> {
    await this.draining;
    await this.db.destroy();
  }

  private exclusively<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return this.db.connection().execute(async (db) => {
      try {
        await retryWhileBusy(this.clock, () => db.executeQuery(BEGIN));
        const value = await work(db);
        await db.executeQuery(COMMIT);
        return value;
      } catch (error) {
        // This fails too if the transaction never began or the database has ended it already.
        await db.executeQuery(ROLLBACK).catch(() => undefined);
        throw error;
      }
    });
  }

  private async drain(): Promise<void> {
    do {
      await this.gather();
      const jobs = this.queue.splice(0, JOBS_PER_COMMIT);
      this.contended = jobs.length > 1;
      try {
        for (const tell of await this.exclusively((db) => this.runAll(jobs, db))) tell();
      } catch (error) {
        for (const job of jobs) job.fail(error);
      }
    } while (this.queue.length > 0);
    this.draining = undefined;
  }

  /** Group commit: lets calls in progress add their jobs first, since a sync costs about the same for many jobs. */
  private async gather(): Promise<void> {
    const untilMs = this.clock.now() + GATHER_MS;
    let turns = this.contended ? GATHER_TURNS : 1;
    do await sleep(this.clock, 0);
    while (--turns > 0 && this.queue.length < JOBS_PER_COMMIT && this.clock.now() < untilMs);
  }

  private async runAll(jobs: Job[], db: Db): Promise<(() => void)[]> {
    const { kind } = this;
    const { vault, secrets } = this.options;
    const now = this.clock.now();
    const meta = await readMeta({ db, kind });
    const { last_seq, audit_seq } = meta;
    const nextSeq = (): number => (meta.last_seq = Math.max(meta.last_seq + 1, now * 1000));
    const tx = new Tx({ db, kind, now, vault, secrets, nextSeq });
    const tell: (() => void)[] = [];
    for (const job of jobs) tell.push(await (jobs.length === 1 ? job.run(tx) : runInSavepoint(job, tx)));
    await appendToLog(tx, meta, [tx.recorded]);
    if (meta.last_seq !== last_seq || meta.audit_seq !== audit_seq) await saveMeta(tx, meta);
    return [...tell, () => tx.committed()];
  }
}

async function runInSavepoint(job: Job, tx: Tx): Promise<() => void> {
  const forget = tx.mark();
  await tx.db.executeQuery(SAVEPOINT);
  const tell = await job.run(tx).catch(async (error: unknown) => {
    forget();
    // If even this fails, the whole transaction is lost, and the first error is the cause.
    await tx.db.executeQuery(UNDO).catch(() => Promise.reject(error));
    return () => job.fail(error);
  });
  await tx.db.executeQuery(RELEASE);
  return tell;
}
