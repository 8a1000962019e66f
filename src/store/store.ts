import { CompiledQuery } from "kysely";
import { type Clock, sleep } from "../base/clock.js";
import { messageOf, UserError } from "../base/problem.js";
import type { StoreLocation } from "../config/settings.js";
import { migrate } from "./migrations.js";
import type { Db, Engine } from "./schema.js";
import { statement } from "./statement.js";
import { Tx } from "./transaction.js";
import { Vault } from "./vault.js";

const JOBS_PER_COMMIT = 64;
/** Turns of the event loop. One with nothing to do takes microseconds, so an idle process does not wait. */
const GATHER_TURNS = 16;
const GATHER_MS = 5;

const COMMIT = CompiledQuery.raw("commit");
const ROLLBACK = CompiledQuery.raw("rollback");
const SAVEPOINT = CompiledQuery.raw("savepoint job");
const RELEASE = CompiledQuery.raw("release savepoint job");
const UNDO = CompiledQuery.raw("rollback to savepoint job");

const readHead = statement((db) => db.selectFrom("head").selectAll());

interface Job {
  /** Does the work, and returns how to tell the caller once it is committed. */
  run(tx: Tx): Promise<() => void>;
  fail(error: unknown): void;
}

export async function openStore(
  location: StoreLocation,
  { clock, secretKey, secrets }: { clock: Clock; secretKey?: string | undefined; secrets?: readonly string[] },
): Promise<Store> {
  let engine: Engine | undefined;
  try {
    engine =
      location.kind === "sqlite"
        ? await (await import("./sqlite.js")).openSqlite(location.path, clock)
        : (await import("./postgres.js")).openPostgres(location.url);
    const { kind } = engine;
    await exclusively(engine, (db) => migrate(db, kind));
    return new Store(engine, clock, new Vault(secretKey), secrets);
  } catch (error) {
    await engine?.db.destroy();
    const where = location.kind === "sqlite" ? location.path : "in PostgreSQL";
    const cause = error instanceof AggregateError ? messageOf(error.errors[0]) : messageOf(error);
    throw new UserError(`Cannot open the store ${where}: ${cause}.`);
  }
}

function exclusively<T>(engine: Engine, work: (db: Db, now: number) => Promise<T>): Promise<T> {
  return engine.db.connection().execute(async (db) => {
    try {
      const value = await work(db, await engine.begin(db));
      await db.executeQuery(COMMIT);
      return value;
    } catch (error) {
      // This fails too if the transaction never began or the database has ended it already.
      await db.executeQuery(ROLLBACK).catch(() => undefined);
      throw error;
    }
  });
}

export class Store {
  /** For reads, which see only what is committed. */
  readonly db: Db;
  readonly kind: Engine["kind"];
  private readonly queue: Job[] = [];
  private draining: Promise<void> | undefined;
  private contended = false;
  private clockOffsetMs = 0;

  constructor(
    private readonly engine: Engine,
    private readonly clock: Clock,
    readonly vault: Vault,
    private readonly secrets: readonly string[] = [],
  ) {
    this.db = engine.db;
    this.kind = engine.kind;
  }

  /** The store's clock, which on PostgreSQL is the server's, as last compared with ours. */
  now(): number {
    return this.clock.now() + this.clockOffsetMs;
  }

  /**
   * Runs `work` with no other writer in any process, and resolves once it is synced. Jobs that arrive together share
   * one commit; one that throws is undone alone.
   */
  write<T>(work: (tx: Tx) => Promise<T>): Promise<T> {
    return new Promise((resolve, fail) => {
      const run = async (tx: Tx): Promise<() => void> => {
        const value = await work(tx);
        return () => resolve(value);
      };
      this.queue.push({ run, fail });
      this.draining ??= this.drain();
    });
  }

  /** Runs reads on one consistent snapshot, however long they take. It blocks no writer in another process. */
  snapshot<T>(work: (db: Db) => Promise<T>): Promise<T> {
    const transaction = this.db.transaction();
    return (this.kind === "postgres" ? transaction.setIsolationLevel("repeatable read") : transaction).execute(work);
  }

  async close(): Promise<void> {
    await this.draining;
    await this.db.destroy();
  }

  private async drain(): Promise<void> {
    do {
      await this.gather();
      const jobs = this.queue.splice(0, JOBS_PER_COMMIT);
      this.contended = jobs.length > 1;
      try {
        for (const tell of await exclusively(this.engine, (db, now) => this.runAll(jobs, db, now))) tell();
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

  private async runAll(jobs: Job[], db: Db, now: number): Promise<(() => void)[]> {
    if (this.kind === "postgres") this.clockOffsetMs = now - this.clock.now();
    const [head] = (await readHead({ db, kind: this.kind }, {})).rows;
    if (!head) throw new Error("the store's head row is missing");
    const startedAtSeq = head.last_seq;
    const tx = new Tx(db, this.kind, now, this.vault, head, this.secrets);
    const tell: (() => void)[] = [];
    for (const job of jobs) tell.push(await (jobs.length === 1 ? job.run(tx) : runInSavepoint(job, tx)));
    return [...tell, ...(await tx.finish(startedAtSeq))];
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
