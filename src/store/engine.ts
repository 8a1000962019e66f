import type { Clock } from "../base/clock.js";
import type { Db, Dialect } from "./schema.js";
import type { Tx } from "./transaction.js";
import type { Vault } from "./vault.js";

export type Work<T> = (tx: Tx) => Promise<T>;

export interface WriteOptions {
  /** On PostgreSQL it does not queue for a connection behind ordinary writes. */
  urgent?: boolean;
}

export interface EngineOptions {
  clock: Clock;
  vault: Vault;
  secrets: readonly string[];
}

/** What differs between the two databases. `Store` says what each method promises. */
export interface Engine {
  readonly kind: Dialect;
  readonly db: Db;
  migrate(): Promise<void>;
  now(): number;
  write<T>(work: Work<T>, options?: WriteOptions): Promise<T>;
  chainAudit(): Promise<void>;
  close(): Promise<void>;
}
