import { sql } from "kysely";
import type { DeferredCall } from "../model/call.js";
import { parseRow, type Reader, STORED } from "./calls.js";

/** The calls that wait for this run to pass, in the order in which they were made. */
export async function deferredCalls({ db, vault }: Reader, run: string): Promise<DeferredCall[]> {
  const ofRun = db.selectFrom("calls").select(STORED).where("run", "=", run);
  const rows = await ofRun
    .where(sql`state || ''`, "=", "deferred")
    .orderBy("seq")
    .execute();
  return rows.map((row) => parseRow(row, vault)).filter((call) => call.state === "deferred");
}
