import type { Clock } from "../base/clock.js";
import { whyNotConnected } from "../base/postgres-errors.js";
import { UserError } from "../base/problem.js";
import type { StoreLocation } from "../config/settings.js";
import type { Engine, EngineOptions, Work, WriteOptions } from "./engine.js";
import type { Db, Dialect } from "./schema.js";
import { type SecretKey, Vault } from "./vault.js";

export async function openStore(
  location: StoreLocation,
  { clock, secretKey, secrets = [] }: { clock: Clock; secretKey?: SecretKey | undefined; secrets?: readonly string[] },
): Promise<Store> {
  const vault = new Vault(secretKey);
  let engine: Engine | undefined;
  try {
    engine = await openEngine(location, { clock, vault, secrets });
    await engine.migrate();
    return new Store(engine, vault);
  } catch (error) {
    await engine?.close();
    const where = location.kind === "sqlite" ? location.path : "in PostgreSQL";
    throw new UserError(`Cannot open the store ${where}: ${whyNotConnected(error)}.`);
  }
}

/** Loads only the driver that is needed. */
async function openEngine(location: StoreLocation, options: EngineOptions): Promise<Engine> {
  if (location.kind === "postgres")
    return new (await import("./postgres/engine.js")).PostgresEngine(location.url, options);
  const [{ openSqlite }, { SqliteEngine }] = await Promise.all([
    import("./sqlite/open.js"),
    import("./sqlite/engine.js"),
  ]);
  return new SqliteEngine(await openSqlite(location.path, options.clock), options);
}

export class Store {
  /** For reads, which see only what is committed. */
  readonly db: Db;
  readonly kind: Dialect;

  constructor(
    private readonly engine: Engine,
    readonly vault: Vault,
  ) {
    this.db = engine.db;
    this.kind = engine.kind;
  }

  /** The store's clock, which on PostgreSQL is the server's, as last compared with ours. */
  now(): number {
    return this.engine.now();
  }

  /**
   * Runs `work` atomically, and resolves once it is synced. On PostgreSQL others run beside it (`Tx` says how to keep
   * them out), and it runs again if it loses a race. So it must change nothing but the store: use `tx.afterCommit`.
   */
  write<T>(work: Work<T>, options?: WriteOptions): Promise<T> {
    return this.engine.write(work, options);
  }

  /** Puts every committed entry into the audit log now. On PostgreSQL they otherwise follow within a second. */
  chainAudit(): Promise<void> {
    return this.engine.chainAudit();
  }

  /** Runs reads on one consistent snapshot, however long they take. It blocks no writer in another process. */
  snapshot<T>(work: (db: Db) => Promise<T>): Promise<T> {
    const transaction = this.db.transaction();
    return (this.kind === "postgres" ? transaction.setIsolationLevel("repeatable read") : transaction).execute(work);
  }

  close(): Promise<void> {
    return this.engine.close();
  }
}
