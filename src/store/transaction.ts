import { sql } from "kysely";
import { maskRecord } from "../redaction/record.js";
import { entryHash } from "./audit-chain.js";
import type { Db, Engine, Tables } from "./schema.js";
import { insertAll, statement } from "./statement.js";
import type { Vault } from "./vault.js";

export const HOUR_MS = 3_600_000;

const saveHead = statement((db, { last_seq, audit_seq, audit_hash }: Tables["head"]) =>
  db.updateTable("head").set({ last_seq, audit_seq, audit_hash }),
);

const addTally = statement((db, { hour, metric, key, count }: Tables["tallies"]) =>
  db
    .insertInto("tallies")
    .values({ hour, metric, key, count })
    .onConflict((conflict) =>
      conflict.columns(["metric", "key", "hour"]).doUpdateSet({ count: sql`tallies.count + excluded.count` }),
    ),
);

/** One exclusive transaction. Inside it use only `tx.db`: on SQLite, `store.db` would wait for it forever. */
export class Tx {
  private readonly entries: { type: string; data: string }[] = [];
  private readonly counts: [metric: string, key: string][] = [];
  private readonly callbacks: (() => void)[] = [];

  constructor(
    readonly db: Db,
    readonly kind: Engine["kind"],
    /** The store's clock. */
    readonly now: number,
    readonly vault: Vault,
    private readonly head: Tables["head"],
    private readonly secrets: readonly string[] = [],
  ) {}

  /** Keeps out, until this one ends, every other transaction that locks the same name. SQLite has one writer anyway. */
  async lock(name: string): Promise<void> {
    if (this.kind === "postgres")
      await sql`select pg_advisory_xact_lock(hashtextextended(${name}, 0))`.execute(this.db);
  }

  nextSeq(): number {
    return (this.head.last_seq = Math.max(this.head.last_seq + 1, this.now * 1000));
  }

  /** Adds an entry to the audit log, in the same commit as the event that it records. */
  audit(type: string, data: object): void {
    this.entries.push({ type, data: JSON.stringify(maskRecord(data, this.secrets)) });
  }

  count(metric: string, key = ""): void {
    this.counts.push([metric, key]);
  }

  afterCommit(callback: () => void): void {
    this.callbacks.push(callback);
  }

  /** Returns a function that discards everything buffered after this point, for a job that is rolled back. */
  mark(): () => void {
    const lengths = [this.entries.length, this.counts.length, this.callbacks.length] as const;
    return () => ([this.entries.length, this.counts.length, this.callbacks.length] = lengths);
  }

  /** Writes what was buffered, and returns the callbacks to run after the commit. */
  async finish(startedAtSeq: number): Promise<(() => void)[]> {
    const { head } = this;
    const rows = this.entries.map(({ type, data }) => {
      const entry = { seq: ++head.audit_seq, at: this.now, type, data, prev: head.audit_hash, hash: "" };
      head.audit_hash = entry.hash = entryHash(entry);
      return entry;
    });
    await insertAll(this, "audit", rows);
    if (this.counts.length > 0) await this.addTallies();
    if (rows.length > 0 || head.last_seq !== startedAtSeq) await saveHead(this, head);
    return this.callbacks;
  }

  private async addTallies(): Promise<void> {
    const hour = Math.floor(this.now / HOUR_MS) * HOUR_MS;
    const totals = new Map<string, Tables["tallies"]>();
    for (const [metric, key] of this.counts) {
      const row = totals.get(`${metric} ${key}`);
      if (row) row.count += 1;
      else totals.set(`${metric} ${key}`, { hour, metric, key, count: 1 });
    }
    for (const row of totals.values()) await addTally(this, row);
  }
}
