import type { CompiledQuery } from "kysely";
import { insertAll } from "../statement.js";
import { Tx, type TxParts } from "../transaction.js";
import type { Session } from "./session.js";

/** Bounds what a transaction that only writes keeps in memory. */
const MAX_DEFERRED = 32;

/** A transaction on PostgreSQL, where many run at once. */
export class ConcurrentTx extends Tx {
  private readonly lastChecks: { name: string; select: CompiledQuery }[] = [];

  constructor(
    private readonly session: Session,
    parts: Omit<TxParts, "db" | "kind">,
    override readonly optimistic: boolean,
  ) {
    super({ ...parts, db: session.db, kind: "postgres" });
  }

  override async lock(names: string | readonly string[], mode?: "shared"): Promise<void> {
    const sql = `select pg_advisory_xact_lock${mode ? "_shared" : ""}(hashtextextended($1, 0))`;
    for (const name of [...new Set([names].flat())].sort()) this.session.defer({ sql, parameters: [name] });
  }

  override async send(query: CompiledQuery): Promise<void> {
    if (this.session.queued < MAX_DEFERRED) this.session.defer(query);
    else await this.session.executeQuery(query);
  }

  override async expect(query: CompiledQuery, rows: "some" | "none"): Promise<boolean> {
    if (!this.optimistic) return super.expect(query, rows);
    await this.send(failingUnless(query, rows));
    return true;
  }

  override commitUnless(name: string, select: () => CompiledQuery): void {
    this.lastChecks.push({ name, select: select() });
  }

  /** These locks come after all others and travel with the commit, so they are held briefly and cause no deadlock. */
  async commit(): Promise<void> {
    await this.lock(this.lastChecks.map(({ name }) => name));
    for (const { select } of this.lastChecks) this.session.defer(failingUnless(select, "none"));
    await this.session.commit();
  }

  /** Stores its audit entries in a row of their own, to be chained later. False if it has none. */
  async storePending(): Promise<boolean> {
    if (this.recorded.entries.length === 0) return false;
    await insertAll(this, "audit_pending", [{ doc: JSON.stringify(this.recorded) }]);
    return true;
  }
}

function failingUnless(query: CompiledQuery, rows: "some" | "none"): CompiledQuery {
  const found = query.query.kind === "SelectQueryNode" ? query.sql : `${query.sql} returning 1`;
  const sql = `with found as (${found}) select readback_expect(count(*) ${rows === "some" ? ">" : "="} 0) from found`;
  return { ...query, sql };
}
