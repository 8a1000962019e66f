import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";

/** For `describe.skipIf(lacks(...))`. It says why a test is skipped, and in CI it fails instead. */
export function lacks(thing: unknown, what: string) {
  if (thing) return false;
  if (process.env.CI) throw new Error(`CI must have ${what}`);
  process.stderr.write(`Skipped: these tests need ${what}.\n`);
  return true;
}

const shared = resolve(import.meta.dirname, "../../../shared");
export const SHARED = existsSync(join(shared, "catalogs")) ? shared : undefined;
export const lacksShared = () => lacks(SHARED, "the recorded data in ../shared");

/** A server on which the tests may create and drop databases. */
export const POSTGRES_URL = process.env.READBACK_TEST_POSTGRES;
export const lacksPostgres = () => lacks(POSTGRES_URL, "PostgreSQL (set READBACK_TEST_POSTGRES to its URL)");

export const PGBOUNCER = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"]
  .map((dir) => join(dir, "pgbouncer"))
  .find((path) => existsSync(path));
export const lacksPgbouncer = () => lacks(PGBOUNCER, "PgBouncer (on PATH)");

export const CHROMIUM =
  process.env.READBACK_TEST_CHROMIUM ??
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((dir) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(dir, name)))
    .find((path) => existsSync(path));
export const lacksChromium = () => lacks(CHROMIUM, "Chromium (on PATH, or in READBACK_TEST_CHROMIUM)");
