import { randomInt } from "node:crypto";
import { Kysely, PostgresDialect, sql } from "kysely";
import pg from "pg";
import { type Clock, sleep } from "../../base/clock.js";
import { chainPending } from "../audit-log.js";
import type { Engine, EngineOptions, Work, WriteOptions } from "../engine.js";
import { migrate } from "../migrations.js";
import type { Db, Tables } from "../schema.js";
import { ConcurrentTx } from "./concurrent-tx.js";
import { ServerClock } from "./server-clock.js";
import { ClockMoved, Session } from "./session.js";

const WRITE_CONNECTIONS = 8;
/** For reads and urgent writes, which a queue of ordinary writes must not hold up. */
const OTHER_CONNECTIONS = 4;
const MAX_ATTEMPTS = 8;
const CHAIN_AFTER_MS = 400;
/** Every format's migration takes this lock, and so does each write to a store of format 1. */
const MIGRATION_LOCK = 8750;
/** Serialization failure, deadlock and unique violation: another transaction got there first. */
const CONFLICTS = new Set(["40001", "40P01", "23505"]);
const SEQ_STRIDE = 8;

/** Runs each job in a transaction of its own, and again if it loses a race. */
export class PostgresEngine implements Engine {
  readonly kind = "postgres";
  readonly db: Db;
  private readonly pools: { writes: pg.Pool; other: pg.Pool };
  private readonly serverClock: ServerClock;
  private readonly clock: Clock;
  private readonly running = new Set<Promise<unknown>>();
  private cancelChaining: (() => void) | undefined;
  private lastSeq = 0;
  private readonly seqSlot = randomInt(SEQ_STRIDE);

  constructor(
    url: string,
    private readonly options: EngineOptions,
  ) {
    this.clock = options.clock;
    this.serverClock = new ServerClock(this.clock);
    this.pools = { writes: openPool(url, WRITE_CONNECTIONS), other: openPool(url, OTHER_CONNECTIONS) };
    this.db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool: this.pools.other }) });
  }

  async migrate(): Promise<void> {
    await this.db
      .transaction()
      .setIsolationLevel("read committed")
      .execute(async (db) => {
        await sql`set local idle_in_transaction_session_timeout = '5s'`.execute(db);
        await sql`select pg_advisory_xact_lock(${sql.lit(MIGRATION_LOCK)})`.execute(db);
        await migrate(db, this.kind);
        const compare = this.serverClock.startComparison();
        const { rows } = await sql<{ now: number }>`select extract(epoch from clock_timestamp()) * 1000 as now`.execute(
          db,
        );
        compare(Number(rows[0]?.now));
      });
  }

  now(): number {
    return this.serverClock.now();
  }

  write<T>(work: Work<T>, { urgent }: WriteOptions = {}): Promise<T> {
    const done = this.run(urgent ? this.pools.other : this.pools.writes, work).finally(() => this.running.delete(done));
    this.running.add(done);
    return done;
  }

  async chainAudit(): Promise<void> {
    while (await this.write(chainPending, { urgent: true }));
  }

  async close(): Promise<void> {
    while (this.running.size > 0) await Promise.allSettled(this.running);
    // What cannot be chained now stays in the store, for the next process.
    if (this.cancelChaining) await this.chainAudit().catch(() => undefined);
    this.cancelChaining?.();
    await Promise.all([this.pools.writes.end(), this.db.destroy()]);
  }

  private async run<T>(pool: pg.Pool, work: Work<T>): Promise<T> {
    const client = await pool.connect();
    let usable = true;
    try {
      for (let attempt = 1; ; attempt++) {
        const session = new Session(client, this.serverClock);
        try {
          return await this.attempt(session, work, attempt === 1);
        } catch (error) {
          const { failure } = session;
          const answered = !failure || failure instanceof pg.DatabaseError || failure instanceof ClockMoved;
          usable = answered && (await session.rollBack());
          if (!usable || !isConflict(failure) || attempt === MAX_ATTEMPTS) throw error;
          await sleep(this.clock, randomInt(2 ** (attempt - 1)));
        }
      }
    } finally {
      client.release(!usable);
    }
  }

  private async attempt<T>(session: Session, work: Work<T>, optimistic: boolean): Promise<T> {
    const { vault, secrets } = this.options;
    const nextSeq = (after: number): number => this.nextSeq(after);
    const tx = new ConcurrentTx(session, { now: this.now(), vault, secrets, nextSeq }, optimistic);
    const value = await work(tx);
    const pending = await tx.storePending();
    await tx.commit();
    if (pending) this.chainSoon();
    tx.committed();
    return value;
  }

  /** Processes seldom pick the same number. When they do, the table's primary key has one of them try again. */
  private nextSeq(after: number): number {
    const least = Math.max(this.lastSeq + 1, after + 1, this.now() * 1000 + randomInt(900));
    return (this.lastSeq = Math.ceil((least - this.seqSlot) / SEQ_STRIDE) * SEQ_STRIDE + this.seqSlot);
  }

  private chainSoon(): void {
    this.cancelChaining ??= this.clock.after(CHAIN_AFTER_MS, () => {
      this.cancelChaining = undefined;
      // Maintenance tries again, and logs a failure.
      this.chainAudit().catch(() => undefined);
    });
  }
}

function isConflict(failure: unknown): boolean {
  return failure instanceof ClockMoved || (failure instanceof pg.DatabaseError && CONFLICTS.has(failure.code ?? ""));
}

function openPool(url: string, max: number): pg.Pool {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.NUMERIC, Number);
  const pool = new pg.Pool({
    connectionString: url,
    types,
    max,
    keepAlive: true,
    connectionTimeoutMillis: 5000,
    query_timeout: 60_000,
    application_name: "readback",
  });
  // A lost connection fails the next query that uses it. Without a listener, its event would crash the process.
  const ignore = (): void => undefined;
  return pool.on("error", ignore).on("connect", (client) => client.on("error", ignore));
}
