import { type Clock, sleep } from "../../base/clock.js";
import type { Log } from "../../base/log.js";
import { messageOf } from "../../base/problem.js";
import type { RecordSource } from "../records.js";
import type { Db } from "../schema.js";
import type { Store } from "../store.js";
import { type Tx, unlocked } from "../transaction.js";
import { DESCRIBE, digestOf } from "./entry.js";
import { type Entry, INDEX_LOCK, writeEntries } from "./index-writer.js";
import { INDEXED_TABLES, type IndexedTable } from "./tables.js";

export type SearchSource = RecordSource & { store: Store };

const CHANGES_PER_STEP = 200;
/** On SQLite a step keeps other writes waiting, so it ends early when its records are large. */
const CHARS_PER_STEP = 1_000_000;
const ROWS_PER_READ = 25;
const CATCH_UP_MS = 2000;
/** Readers catch up by themselves. Waiting lets many calls share a step, and each be indexed once, when it is answered. */
const IDLE_MS = 10_000;
const BUSY_MS = 5000;
const RETRY_MS = 10_000;
/** While calls are arriving, the indexer rests this many times as long as it worked. */
const REST_WHEN_BUSY = 19;

async function newestQueued(db: Db): Promise<number | undefined> {
  return (await db.selectFrom("search_queue").select("seq").orderBy("id", "desc").limit(1).executeTakeFirst())?.seq;
}

/** Indexes the newest changes. Returns whether there may be more. */
async function indexSome(tx: Tx, source: RecordSource): Promise<boolean> {
  const db = unlocked(tx.db);
  await tx.lock(INDEX_LOCK);
  const queued = await db
    .selectFrom("search_queue")
    .selectAll()
    .orderBy("id", "desc")
    .limit(CHANGES_PER_STEP)
    .execute();
  const entries = { calls: new Map<number, Entry>(), runs: new Map<number, Entry>() };
  let [done, chars] = [0, 0];
  for (; done < queued.length && chars < CHARS_PER_STEP; done += ROWS_PER_READ) {
    for (const table of INDEXED_TABLES) {
      const seqs = queued
        .slice(done, done + ROWS_PER_READ)
        .flatMap((each) => (each.source === table && !entries[table].has(each.seq) ? each.seq : []));
      if (seqs.length === 0) continue;
      for (const { seq, doc } of await db.selectFrom(table).select(["seq", "doc"]).where("seq", "in", seqs).execute()) {
        entries[table].set(seq, entryOf(table, doc, source));
        chars += doc.length;
      }
    }
  }
  if (done === 0) return false;
  for (const table of INDEXED_TABLES) await writeEntries(tx, table, entries[table]);
  // By id and not by range: a change with a lower id may have been committed since the queue was read.
  const ids = queued.slice(0, done).map(({ id }) => id);
  await tx.send(db.deleteFrom("search_queue").where("id", "in", ids).compile());
  return done < queued.length || queued.length === CHANGES_PER_STEP;
}

function entryOf(table: IndexedTable, doc: string, source: RecordSource): Entry {
  const { terms, counts } = DESCRIBE[table](doc, source);
  return { terms: [...new Set([...terms].map((term) => digestOf(table, term)))], counts };
}

/** Indexes what has been stored so far, for a reader who waits. False if some of it is still left. */
export async function catchUp(source: SearchSource): Promise<boolean> {
  const { store } = source;
  if ((await newestQueued(store.db)) === undefined) return true;
  try {
    for (const untilMs = store.now() + CATCH_UP_MS; store.now() < untilMs;)
      if (!(await store.write((tx) => indexSome(tx, source)))) return true;
  } catch {
    // A store that takes no writes can still be searched. The background indexer logs the cause.
  }
  return false;
}

/** Keeps the index up to date, off the path of any call. Returns a function that stops it. */
export function startIndexer(source: SearchSource, clock: Clock, log: Log): () => Promise<void> {
  const { store } = source;
  const stopping = new AbortController();
  const step = async (): Promise<number> => {
    const newest = await newestQueued(store.db);
    if (newest === undefined) return IDLE_MS;
    const busy = store.now() - newest / 1000 < BUSY_MS;
    const startMs = clock.now();
    const more = await store.write((tx) => indexSome(tx, source));
    return more ? (clock.now() - startMs) * (busy ? REST_WHEN_BUSY : 1) : IDLE_MS;
  };
  const run = async (): Promise<void> => {
    while (!stopping.signal.aborted) {
      const restMs = await step().catch((error: unknown) => {
        log.error({ error: messageOf(error) }, "could not update the search index; trying again");
        return RETRY_MS;
      });
      await sleep(clock, restMs, stopping.signal);
    }
  };
  const running = run();
  return () => (stopping.abort(), running);
}
