import {
  type CompiledQuery,
  type DatabaseConnection,
  DummyDriver,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  type QueryResult,
} from "kysely";
import type pg from "pg";
import type { Db, Tables } from "../schema.js";
import { type Query, sendPipeline } from "./pipeline.js";
import { lockRowsRead } from "./row-locks.js";
import type { ServerClock } from "./server-clock.js";

const raw = (sql: string): Query => ({ sql, parameters: [] });

// The idle limit keeps a frozen replica from holding its locks.
const BEGIN = [
  raw("begin isolation level read committed"),
  raw(`select set_config('synchronous_commit', 'on', true), set_config('lock_timeout', '5s', true),
    set_config('idle_in_transaction_session_timeout', '5s', true),
    extract(epoch from clock_timestamp()) * 1000 as now`),
];
const COMMIT = raw("commit");

/** The transaction began on a time that was not the server's. */
export class ClockMoved extends Error {
  constructor() {
    super("the clock has moved");
  }
}

interface Queued {
  query: Query;
  resolve?: (result: QueryResult<unknown>) => void;
  reject?: (error: unknown) => void;
}

/**
 * One transaction in as few round trips as it can take. A statement whose result nobody needs waits, in order, for the
 * next one that is awaited or for the commit. Those that are awaited together travel together.
 */
export class Session implements DatabaseConnection {
  readonly db: Db;
  /** The first error. The transaction is lost from there on, whatever its job makes of that. */
  failure: unknown;
  private queue: Queued[] = [];
  private sending: Promise<void> = Promise.resolve();
  private begun = false;

  constructor(
    private readonly client: pg.ClientBase,
    private readonly clock: ServerClock,
  ) {
    const driver = Object.assign(new DummyDriver(), { acquireConnection: () => Promise.resolve(this) });
    this.db = new Kysely<Tables>({
      plugins: [lockRowsRead],
      dialect: {
        createDriver: () => driver,
        createAdapter: () => new PostgresAdapter(),
        createQueryCompiler: () => new PostgresQueryCompiler(),
        createIntrospector: (db) => new PostgresIntrospector(db),
      },
    });
  }

  get queued(): number {
    return this.queue.length;
  }

  defer(query: Query): void {
    this.queue.push({ query });
  }

  executeQuery<Row>(query: CompiledQuery): Promise<QueryResult<Row>> {
    return new Promise((resolve, reject) => {
      this.queue.push({ query, resolve: resolve as Queued["resolve"], reject });
      // After every promise that is ready has had its turn to add a query.
      process.nextTick(() => void this.flush());
    });
  }

  streamQuery(): never {
    throw new Error("a transaction cannot stream rows");
  }

  async commit(): Promise<void> {
    await this.sending;
    if (this.begun || this.queue.length > 0) this.defer(COMMIT);
    await this.flush();
    if (this.failure) throw this.failure;
    this.failure = new Error("the transaction has ended");
  }

  /** False if the connection is of no further use. */
  async rollBack(): Promise<boolean> {
    this.failure ??= new Error("the transaction has ended");
    await this.flush();
    if (!this.begun) return true;
    return this.client.query("rollback").then(
      () => true,
      () => false,
    );
  }

  private flush(): Promise<void> {
    return (this.sending = this.sending.then(async () => {
      const batch = this.queue;
      if (batch.length === 0) return;
      this.queue = [];
      try {
        if (this.failure) throw this.failure;
        const results = await this.send(batch.map(({ query }) => query));
        for (const [index, result] of results.entries()) batch[index]?.resolve?.(result);
      } catch (error) {
        this.failure = error;
        for (const { reject } of batch) reject?.(error);
      }
    }));
  }

  private async send(queries: Query[]): Promise<QueryResult<unknown>[]> {
    if (this.begun) return sendPipeline(this.client, queries);
    this.begun = true;
    const compare = this.clock.startComparison();
    const [, settings, ...results] = await sendPipeline(this.client, [...BEGIN, ...queries]);
    const moved = compare(Number(settings?.rows[0]?.now));
    if (moved && queries.at(-1) !== COMMIT) throw new ClockMoved();
    return results;
  }
}
