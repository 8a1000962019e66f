import { readFileSync } from "node:fs";
import Database from "better-sqlite3";

/**
 * Runs `work` in one transaction. The file is opened each time and seeded if it is new, so deleting it resets the
 * help desk even while the servers are up.
 * @template T
 * @param {(db: Database.Database) => T} work
 * @returns {T}
 */
export function transact(work, file = process.env.HELPDESK_DB ?? "helpdesk.db") {
  const db = new Database(file);
  try {
    return db
      .transaction(() => {
        const isNew = db.prepare("select 1 from sqlite_schema").get() === undefined;
        if (isNew) db.exec(readFileSync(new URL("seed.sql", import.meta.url), "utf8"));
        return work(db);
      })
      .immediate();
  } finally {
    db.close();
  }
}

/**
 * @template Row
 * @param {Row | undefined} row
 * @param {string} what
 * @returns {Row}
 */
export function found(row, what) {
  if (row === undefined) throw new Error(`${what} not found`);
  return row;
}
