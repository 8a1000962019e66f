import { instant } from "../base/clock.js";
import type { Db, Tables } from "../store/schema.js";

export type Entry = Tables["audit"];

const PAGE = 1000;

/** The log in order, from after one entry, a page at a time. */
export async function* entryPages(db: Db, afterSeq: number): AsyncGenerator<Entry[]> {
  for (let after = afterSeq; ;) {
    const page = await db.selectFrom("audit").selectAll().where("seq", ">", after).orderBy("seq").limit(PAGE).execute();
    const last = page.at(-1);
    if (last === undefined) return;
    yield page;
    after = last.seq;
  }
}

/** One line of JSON. `data` is its last key and is the very text that was hashed, so the line can be checked alone. */
export function exportLine({ seq, at, type, data, prev, hash }: Entry): string {
  const envelope = JSON.stringify({ seq, time: instant(at), type, prev, hash });
  return `${envelope.slice(0, -1)},"data":${data}}\n`;
}
