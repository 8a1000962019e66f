import { sha256 } from "../base/json.js";
import type { Tables } from "./schema.js";
import { type Queryable, statement } from "./statement.js";
import type { Tx } from "./transaction.js";

export type ConnectionRow = Tables["connections"];

const byId = statement((db, { id }: { id: string }) => db.selectFrom("connections").selectAll().where("id", "=", id));

export function connectionId(upstream: string, user: string): string {
  return sha256(JSON.stringify([upstream, user]));
}

export async function findConnection(reader: Queryable, id: string): Promise<ConnectionRow | undefined> {
  return (await byId(reader, { id })).rows[0];
}

export async function putConnection({ db }: Tx, row: ConnectionRow): Promise<void> {
  await db
    .insertInto("connections")
    .values(row)
    .onConflict((conflict) => conflict.column("id").doUpdateSet(row))
    .execute();
}

/** With a `version`, only if that is still the stored one. */
export async function deleteConnection({ db }: Tx, id: string, version?: string): Promise<boolean> {
  const all = db.deleteFrom("connections").where("id", "=", id);
  const query = version === undefined ? all : all.where("version", "=", version);
  return (await query.executeTakeFirst()).numDeletedRows > 0n;
}

/** Takes the right to refresh this version. False if another process has it, or has refreshed already. */
export async function leaseConnection(tx: Tx, { id, version }: ConnectionRow, leaseMs: number): Promise<boolean> {
  const { numUpdatedRows } = await tx.db
    .updateTable("connections")
    .set({ leased_until: tx.now + leaseMs })
    .where("id", "=", id)
    .where("version", "=", version)
    .where("leased_until", "<=", tx.now)
    .executeTakeFirst();
  return numUpdatedRows > 0n;
}

/** Ends the lease, storing `next` if given. False if the user has disconnected or reconnected meanwhile. */
export async function releaseConnection(
  { db }: Tx,
  { id, version }: ConnectionRow,
  next?: Pick<ConnectionRow, "version" | "sealed">,
): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable("connections")
    .set({ ...next, leased_until: 0 })
    .where("id", "=", id)
    .where("version", "=", version)
    .executeTakeFirst();
  return numUpdatedRows > 0n;
}
