import type { Incident } from "../model/incident.js";
import type { Db } from "./schema.js";
import type { Tx } from "./transaction.js";

export async function insertIncident(tx: Tx, incident: Incident): Promise<void> {
  const { id, about, status } = incident;
  await tx.db
    .insertInto("incidents")
    .values({ seq: tx.nextSeq(), id, about, status, doc: JSON.stringify(incident) })
    .execute();
}

export async function saveIncident(tx: Tx, incident: Incident): Promise<void> {
  const changes = { status: incident.status, doc: JSON.stringify(incident) };
  await tx.db.updateTable("incidents").set(changes).where("id", "=", incident.id).execute();
}

/** Every incident on one subject, oldest first. A trailing `%` makes the subject a prefix. */
export async function incidentsAbout(db: Db, about: string): Promise<Incident[]> {
  const query = db
    .selectFrom("incidents")
    .select("doc")
    .where("about", about.endsWith("%") ? "like" : "=", about);
  return (await query.orderBy("seq").execute()).map((row) => JSON.parse(row.doc) as Incident);
}
