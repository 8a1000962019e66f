import type { CompiledQuery } from "kysely";
import { maskRecord } from "../redaction/record.js";
import type { Db, Dialect } from "./schema.js";
import type { Vault } from "./vault.js";

export const HOUR_MS = 3_600_000;

/** What one transaction adds to the audit log. */
export interface Recorded {
  at: number;
  entries: { type: string; data: string }[];
}

export interface TxParts {
  db: Db;
  kind: Dialect;
  now: number;
  vault: Vault;
  secrets: readonly string[];
  nextSeq(after: number): number;
}

/**
 * One transaction. Inside it use only `tx.db`: on SQLite, `store.db` would wait for it forever.
 *
 * On PostgreSQL others run beside it. A select of plain columns from one table locks the rows that it finds, unless it
 * is made on `unlocked(tx.db)`. To rely on a count, a join or a row's absence, `lock` a name first, or use a unique key.
 */
export class Tx {
  readonly db: Db;
  readonly kind: Dialect;
  /** The store's clock when it began. */
  readonly now: number;
  readonly vault: Vault;
  readonly recorded: Recorded;
  /** Whether `expect` answers without asking. Never on SQLite, or in a job's second run. */
  readonly optimistic: boolean = false;
  private readonly callbacks: (() => void)[] = [];
  private seqSeen = 0;

  constructor(private readonly parts: TxParts) {
    ({ db: this.db, kind: this.kind, now: this.now, vault: this.vault } = parts);
    this.recorded = { at: parts.now, entries: [] };
  }

  /**
   * Keeps out, from the next statement to the end, every other transaction that locks one of the names, unless both
   * locks are shared. SQLite has one writer anyway.
   */
  async lock(_names: string | readonly string[], _mode?: "shared"): Promise<void> {}

  /** Runs a statement whose result is not needed. On PostgreSQL it travels with the next one, and fails with it. */
  async send(query: CompiledQuery): Promise<void> {
    await this.db.executeQuery(query);
  }

  /**
   * Runs a statement, and says whether it found or changed such rows as it nearly always does. An optimistic
   * transaction saves the round trip and says yes; if that was wrong, it is rolled back and its job runs again.
   */
  async expect(query: CompiledQuery, rows: "some" | "none"): Promise<boolean> {
    const result = await this.db.executeQuery(query);
    return Boolean(result.numAffectedRows ?? result.rows.length) === (rows === "some");
  }

  /**
   * As its last act the transaction locks the name, and runs again if the select then finds a row. For a row that it has
   * found absent, so on SQLite, where nobody can have added one since, there is nothing to do.
   */
  commitUnless(_name: string, _select: () => CompiledQuery): void {}

  nextSeq(): number {
    return this.parts.nextSeq(this.seqSeen);
  }

  /** Puts the rows that it inserts after this one, whatever the clock of the process that wrote it said. */
  follow(seq: number): void {
    this.seqSeen = Math.max(this.seqSeen, seq);
  }

  /** Adds an entry to the audit log, in the same commit as the event that it records. */
  audit(type: string, data: object): void {
    this.recorded.entries.push({ type, data: JSON.stringify(maskRecord(data, this.parts.secrets)) });
  }

  afterCommit(callback: () => void): void {
    this.callbacks.push(callback);
  }

  /** Returns a function that discards everything buffered after this point, for a job that is rolled back. */
  mark(): () => void {
    const { entries } = this.recorded;
    const lengths = [entries.length, this.callbacks.length] as const;
    return () => ([entries.length, this.callbacks.length] = lengths);
  }

  committed(): void {
    for (const callback of this.callbacks) callback();
  }
}

/** For a query in a transaction that should not lock the rows that it reads. */
export function unlocked(db: Db): Db {
  return db.withoutPlugins();
}
