import { instant } from "../base/clock.js";
import type { AuditEntry } from "../client/shapes.js";
import type { Db, Tables } from "../store/schema.js";

export type Entry = Tables["audit"];

const PAGE = 1000;

export function entriesAfter(db: Db, afterSeq: number, limit: number): Promise<Entry[]> {
  return db.selectFrom("audit").selectAll().where("seq", ">", afterSeq).orderBy("seq").limit(limit).execute();
}

/** Pages through the log in order, starting after one entry. */
export async function* entryPages(db: Db, afterSeq: number): AsyncGenerator<Entry[]> {
  for (let after = afterSeq; ;) {
    const page = await entriesAfter(db, after, PAGE);
    const last = page.at(-1);
    if (last === undefined) return;
    yield page;
    after = last.seq;
  }
}

/** One line of JSON. `data` comes last and is exactly the hashed text, so the line can be verified alone. */
export function exportLine({ seq, at, type, data, prev, hash }: Entry): string {
  const envelope = JSON.stringify({ seq, time: instant(at), type, prev, hash });
  return `${envelope.slice(0, -1)},"data":${data}}\n`;
}

/** The same as a value. */
export function exportedEntry(entry: Entry): AuditEntry {
  return JSON.parse(exportLine(entry)) as AuditEntry;
}
