import { sql } from "kysely";
import type { Db, Dialect } from "./schema.js";

const TOO_NEW = sql.lit("it has format 2 or later, and this Readback knows up to 1. Upgrade Readback");

/** The part of the migration to format 2 that lets transactions run concurrently. */
export async function allowConcurrentWrites(db: Db, dialect: Dialect): Promise<void> {
  const id = dialect === "sqlite" ? sql`integer` : sql`bigint generated always as identity`;
  await sql`create table audit_pending (seq ${id} primary key, doc text not null)`.execute(db);
  await shutOutFormat1(db, dialect);
  if (dialect === "sqlite") return;
  await sql`create function readback_expect(holds boolean) returns void language plpgsql as $$ begin
    if not holds then
      raise serialization_failure using message = 'another transaction got there first; Readback will retry';
    end if;
  end $$`.execute(db);
}

/**
 * A process of format 1 that is still running knows nothing of row locks. Each of its writes begins by reading the row
 * of `head`, and fails if there is none. One that starts would insert that row, and is told to upgrade.
 */
async function shutOutFormat1(db: Db, dialect: Dialect): Promise<void> {
  await sql`create table meta (id integer primary key, version integer not null, last_seq bigint not null,
    audit_seq bigint not null, audit_hash text not null)`.execute(db);
  await sql`insert into meta select id, version, last_seq, audit_seq, audit_hash from head`.execute(db);
  await sql`delete from head`.execute(db);
  if (dialect === "sqlite") {
    await sql`create trigger too_new before insert on head begin select raise(abort, ${TOO_NEW}); end`.execute(db);
    return;
  }
  await sql`create function readback_too_new() returns trigger language plpgsql
    as $$ begin raise exception ${TOO_NEW}; end $$`.execute(db);
  await sql`create trigger too_new before insert on head for each row execute function readback_too_new()`.execute(db);
}
