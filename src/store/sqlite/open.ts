import { closeSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import Database from "better-sqlite3";
import { Kysely, SqliteDialect, type SqliteStatement } from "kysely";
import { LRUCache } from "lru-cache";
import { type Clock, sleep } from "../../base/clock.js";
import type { Db, Tables } from "../schema.js";

const BUSY_WAIT_MS = 5000;

export async function openSqlite(path: string, clock: Clock): Promise<Db> {
  if (path !== ":memory:") {
    mkdirSync(dirname(path), { recursive: true });
    // The store holds arguments and records, so only its owner may read it. SQLite's other files get the same mode.
    closeSync(openSync(path, "a", 0o600));
  }
  // SQLite's busy timeout blocks the whole process, so it is kept short and `retryWhileBusy` waits instead.
  const database = new Database(path, { timeout: 5 });
  await retryWhileBusy(clock, () => {
    database.pragma("journal_mode = WAL");
    database.pragma("synchronous = FULL");
    // Each job's savepoint copies the pages that it changes, which would otherwise go through a file.
    database.pragma("temp_store = MEMORY");
    // Most commits change the same few pages, which a later checkpoint copies once. The log grows to 16 MB.
    database.pragma("wal_autocheckpoint = 4000");
  });
  const statements = new LRUCache<string, SqliteStatement>({ max: 500, memoMethod: (text) => database.prepare(text) });
  const cached = { prepare: (text: string) => statements.memo(text), close: () => database.close() };
  return new Kysely<Tables>({ dialect: new SqliteDialect({ database: cached }) });
}

export async function retryWhileBusy(clock: Clock, action: () => unknown): Promise<void> {
  for (const until = clock.now() + BUSY_WAIT_MS; ; await sleep(clock, 5)) {
    try {
      await action();
      return;
    } catch (error) {
      const busy = error instanceof Database.SqliteError && error.code.startsWith("SQLITE_BUSY");
      if (!busy || clock.now() >= until) throw error;
    }
  }
}
