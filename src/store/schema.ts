import type { Generated, Kysely } from "kysely";

/**
 * One schema on SQLite and PostgreSQL. A record lives in `doc` as JSON; the other columns repeat what is searched for.
 * `seq` is the time of recording in microseconds, made unique, so it both orders rows and answers "since when".
 */
export interface Tables {
  /** One row: the format, and where the audit chain ends. Only SQLite counts `last_seq`. */
  meta: { id: number; version: number; last_seq: number; audit_seq: number; audit_hash: string };
  calls: {
    seq: number;
    id: string;
    run: string;
    agent: string;
    tool: string;
    effect: string;
    state: string;
    outcome: string;
    fingerprint: string | null;
    caller_key: string | null;
    owner: string | null;
    due_at: number | null;
    doc: string;
    sealed: string | null;
  };
  locks: { key: string; call: string };
  spends: { key: string; call: string; amount: number; at: number };
  /** Which calls depend on which records, so that a later write finds the ones that it supersedes. */
  marks: { subject: string; call: string };
  /** Writes whose answer never reached their agent, by agent, tool and record. */
  lost_answers: { key: string; call: string };
  /** One row, written to learn whether the store takes writes. */
  heartbeat: { id: number; at: number };
  approvals: { seq: number; id: string; agent: string; run: string; status: string; doc: string };
  incidents: { seq: number; id: string; about: string; status: string; doc: string };
  runs: {
    seq: number;
    id: string;
    agent: string;
    /** The agent's id while this is its open implicit run. */
    implicit_for: string | null;
    token_hash: string | null;
    state: string;
    outcome: string;
    due_at: number | null;
    doc: string;
  };
  /** `session` is a digest of the agent and the client's window, for a prompt that a hook recorded. */
  messages: {
    run: string;
    position: number;
    role: string;
    session: string | null;
    at: number;
    chars: number;
    doc: string;
    sealed: string | null;
  };
  rulebooks: { hash: string; sources: string };
  outbox: { seq: number; channel: string; subject: string; due_at: number | null; doc: string };
  audit: { seq: number; at: number; type: string; data: string; prev: string; hash: string };
  /** On PostgreSQL: the audit entries of one transaction, until they are chained. */
  audit_pending: { seq: Generated<number>; doc: string };
  checkpoints: { seq: number; at: number; hash: string; public_key: string; signature: string };
  /** One user's credential for one upstream. `version` changes with its tokens, and whoever renews them has the lease. */
  connections: { id: string; sealed: string; version: string; leased_until: number };
  /** The proxy's own secrets: its OAuth registrations, and the digest keys of earlier secret keys. */
  sealed_values: { id: string; sealed: string };
  /** The calls and runs that have changed since they were indexed. `source` is the table. Triggers fill it. */
  search_queue: { id: Generated<number>; source: string; seq: number };
  /** The digest of a word or tag, and a call or run that has it. */
  search_terms: { term: number; seq: number };
  search_entries: { source: string; seq: number; doc: string };
  /** Counts of indexed calls and runs as they stand now, by the hour of their `seq`. */
  figures: { metric: string; key: string; hour: number; count: number };
  /** The console's sign-ins. */
  sessions: { id: string; expires_at: number; doc: string };
}

export type Db = Kysely<Tables>;

export type Dialect = "sqlite" | "postgres";
