import { join } from "node:path";
import type { Json } from "../../base/json.js";
import { PACKAGE_ROOT } from "../../base/version.js";
import { type Failure, neverLeft } from "../attempt.js";
import type { ConnectionDeps } from "../deps.js";
import { Rpc } from "../mcp/rpc.js";
import { openStdio } from "../mcp/stdio.js";
import type { Driver, Query } from "./sql.js";

const READERS = 4;
const READER_PROGRAM = join(PACKAGE_ROOT, "dist/upstream/records/sqlite-reader.js");
/** A query that has waited this long is taken to be behind a slow one, and gets a reader of its own. */
const PATIENCE_MS = 500;
/** The reader's code for a file that it cannot open. */
const CANNOT_OPEN = -32000;

/** Queries run in child processes: SQLite's driver cannot be interrupted, so only ending a process stops a runaway query. */
export function sqliteDriver(name: string, path: string, deps: ConnectionDeps): Driver {
  const readers = new Set<Rpc>();
  const idle: Rpc[] = [];
  const waiting = new Set<(reader: Rpc | undefined) => void>();
  let closed = false;
  let lastId = 0;

  function startReader(): Rpc {
    const program = { name, command: process.execPath, args: [READER_PROGRAM, path], env: {}, cwd: PACKAGE_ROOT };
    const reader = new Rpc((receiver) => openStdio(program, deps, receiver), { name, sampling: false }, deps);
    readers.add(reader);
    return reader;
  }

  function take(signal: AbortSignal): Promise<Rpc | undefined> {
    if (idle.length > 0 || readers.size === 0) return Promise.resolve(idle.pop() ?? startReader());
    return new Promise((resolve) => {
      const give = (reader: Rpc | undefined): void => {
        if (!waiting.delete(give)) return;
        cancel();
        resolve(reader);
      };
      const cancel = deps.clock.after(PATIENCE_MS, () => readers.size < READERS && give(startReader()));
      waiting.add(give);
      signal.addEventListener("abort", () => give(undefined));
    });
  }

  function giveBack(reader: Rpc, usable: boolean): void {
    const [next] = waiting;
    if (!usable) {
      readers.delete(reader);
      void reader.close();
      if (!closed) next?.(startReader());
    } else if (next) next(reader);
    else idle.push(reader);
  }

  async function run({ text, values, limit }: Query, signal: AbortSignal): Promise<Json[] | Failure> {
    const reader = await take(signal);
    if (!reader) return neverLeft("no reader was free");
    const attempt = await reader.request(++lastId, "query", { text, values, limit }, { timeoutMs: Infinity, signal });
    giveBack(reader, attempt.end === "answered" || attempt.end === "rpc_error");
    if (attempt.end === "answered") return attempt.result.rows as Json[];
    return attempt.end === "rpc_error" && attempt.error.code === CANNOT_OPEN
      ? neverLeft(attempt.error.message)
      : attempt;
  }

  async function close(): Promise<void> {
    closed = true;
    for (const give of waiting) give(undefined);
    await Promise.all([...readers].map((reader) => reader.close()));
  }

  return { run, close };
}
