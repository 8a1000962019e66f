import { sql } from "kysely";
import type { Tables } from "../schema.js";
import { deferred, insertAll } from "../statement.js";
import { HOUR_MS, type Tx } from "../transaction.js";
import type { IndexedTable } from "./tables.js";
import type { Tag } from "./tags.js";

/** What the index holds for one call or run. It is kept, so that a change or a removal can take exactly this out. */
export type Entry = { terms: number[]; counts: Tag[] };

const NOTHING: Entry = { terms: [], counts: [] };

/** Whoever changes the index takes this first. No call ever waits for it. */
export const INDEX_LOCK = "search";

const removeTerm = deferred((db, { term, seq }: Tables["search_terms"]) =>
  db.deleteFrom("search_terms").where("term", "=", term).where("seq", "=", seq),
);
const addToFigure = deferred((db, { metric, key, hour, count }: Tables["figures"]) =>
  db
    .insertInto("figures")
    .values({ metric, key, hour, count })
    .onConflict((conflict) =>
      conflict.columns(["metric", "key", "hour"]).doUpdateSet({ count: sql`figures.count + excluded.count` }),
    ),
);

/** Makes the index hold these entries, by `seq`. Undefined removes one. */
export async function writeEntries(
  tx: Tx,
  source: IndexedTable,
  entries: ReadonlyMap<number, Entry | undefined>,
): Promise<void> {
  if (entries.size === 0) return;
  const stored = tx.db.deleteFrom("search_entries").where("source", "=", source);
  const rows = await stored
    .where("seq", "in", [...entries.keys()])
    .returning(["seq", "doc"])
    .execute();
  const earlier = new Map(rows.map(({ seq, doc }) => [seq, JSON.parse(doc) as Entry]));

  const added: Tables["search_terms"][] = [];
  const figures = new Map<string, Tables["figures"]>();
  const count = (seq: number, tags: readonly Tag[], change: number): void => {
    const hour = Math.floor(seq / 1000 / HOUR_MS) * HOUR_MS;
    for (const [metric, key] of tags) {
      const id = `${hour} ${metric} ${key}`;
      figures.set(id, { metric, key, hour, count: (figures.get(id)?.count ?? 0) + change });
    }
  };
  for (const [seq, entry = NOTHING] of entries) {
    const old = earlier.get(seq) ?? NOTHING;
    const gone = new Set(old.terms);
    for (const term of entry.terms) if (!gone.delete(term)) added.push({ term, seq });
    for (const term of gone) await removeTerm(tx, { term, seq });
    count(seq, old.counts, -1);
    count(seq, entry.counts, 1);
  }
  await insertAll(tx, "search_terms", added);
  const kept = [...entries].flatMap(([seq, entry]) => (entry ? [{ source, seq, doc: JSON.stringify(entry) }] : []));
  await insertAll(tx, "search_entries", kept);
  for (const figure of figures.values()) if (figure.count !== 0) await addToFigure(tx, figure);
}
