import { Refusal } from "../../base/refusal.js";
import { type Page, type Paging, rangeOf, withoutNul } from "../queries.js";
import { listCalls, listRuns } from "../records.js";
import { nextCandidates } from "./candidates.js";
import { DESCRIBE, digestOf, type Indexed, recordTerm, tagTerm } from "./entry.js";
import { catchUp, type SearchSource } from "./indexer.js";
import type { IndexedTable } from "./tables.js";
import type { Tag } from "./tags.js";
import { wordsIn } from "./words.js";

const MAX_WORDS = 12;
/** How many rows of an index each round reads. After the last, the page ends, however short it is. */
const ROUNDS = [128, 512, 2048, 2048];

type Fields<Name extends string> = { [name in Name]?: string | undefined };
type CallSearch = Paging & Fields<"q" | "record" | "run" | "outcome" | "tool" | "agent"> & { tags?: readonly Tag[] };
type RunSearch = Paging & Fields<"q" | "outcome" | "agent" | "state">;

/** `incomplete`: some stored records have not been indexed yet, and so were not searched. */
export type Found<T> = Page<T> & { incomplete?: true };

export function searchCalls(source: SearchSource, filter: CallSearch): Promise<Found<Indexed["calls"]>> {
  const { q, record, tags = [], run, outcome, tool, agent } = filter;
  if (!q?.trim() && record === undefined && tags.length === 0) return listCalls(source, filter);
  const terms = [...tags.map(tagTerm), ...(record === undefined ? [] : [recordTerm(record)])];
  return search(source, "calls", terms, { run, outcome, tool, agent }, filter);
}

export function searchRuns(source: SearchSource, filter: RunSearch): Promise<Found<Indexed["runs"]>> {
  const { q, outcome, agent, state } = filter;
  return q?.trim() ? search(source, "runs", [], { outcome, agent, state }, filter) : listRuns(source, filter);
}

async function search<T extends IndexedTable>(
  source: SearchSource,
  table: T,
  tagged: readonly string[],
  values: Fields<string>,
  { q = "", limit = 50, oldestFirst = false, ...paging }: Paging & Fields<"q">,
): Promise<Found<Indexed[T]>> {
  const words = [...new Set(wordsIn(q))];
  if (words.length > MAX_WORDS) throw new Refusal("invalid", `A search can have at most ${MAX_WORDS} words.`);
  if (words.length === 0 && q.trim() !== "") return { items: [] };
  const terms = [...words, ...tagged];
  const digests = terms.map((term) => digestOf(table, term));
  const columns = Object.entries(values).flatMap(([column, value]) =>
    value === undefined ? [] : [[column, withoutNul(value)] as const],
  );
  const { db } = source.store;
  const found: Found<Indexed[T]> = { items: [], ...(!(await catchUp(source)) && { incomplete: true }) };

  let { cursor } = paging;
  let lastFound = "";
  for (const size of ROUNDS) {
    const range = rangeOf({ ...paging, oldestFirst, cursor });
    const { seqs, last } = await nextCandidates(db, { table, digests, columns, range, oldestFirst }, size);
    for (let from = 0; from < seqs.length; from += limit + 1) {
      const rows = await db
        .selectFrom<IndexedTable>(table)
        .select(["seq", "doc"])
        .where("seq", "in", seqs.slice(from, from + limit + 1))
        .orderBy("seq", oldestFirst ? "asc" : "desc")
        .execute();
      for (const { seq, doc } of rows) {
        // Today's policies may redact more than those under which it was indexed.
        const shown = DESCRIBE[table](doc, source);
        if (!terms.every((term) => shown.terms.has(term))) continue;
        if (found.items.length === limit) return { ...found, next: lastFound };
        found.items.push(shown.record);
        lastFound = String(seq);
      }
    }
    if (last === undefined) return found;
    cursor = String(last);
  }
  return { ...found, next: cursor };
}
