import { pino, stdTimeFunctions } from "pino";
import { extended } from "../base/extended.js";
import type { Log } from "../base/log.js";
import type { Settings } from "../config/settings.js";
import type { Call } from "../model/call.js";
import { maskSecrets } from "../redaction/secrets.js";

/** Lines past this are dropped. A reader that falls behind must not hold calls up, and the audit log is the record. */
const MAX_UNWRITTEN_BYTES = 8 * 1024 * 1024;

/** JSON lines on standard error, with every secret masked. */
export function createLogger({ logLevel, secrets }: Pick<Settings, "logLevel" | "secrets">): Log {
  return pino(
    {
      level: logLevel,
      base: { pid: process.pid },
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    standardError(secrets),
  );
}

/** Pino's own destination waits at exit until all has been read, and some clients never read a server's standard error. */
function standardError(secrets: readonly string[]): { write(line: string): void } {
  const { stderr } = process;
  let lines = "";
  const flush = (): void => {
    if (lines && stderr.writable && stderr.writableLength < MAX_UNWRITTEN_BYTES)
      stderr.write(maskSecrets(lines, secrets));
    lines = "";
  };
  stderr.on("error", () => undefined);
  process.on("exit", flush);
  return {
    write(line) {
      if (!lines) setImmediate(flush);
      lines += line;
    },
  };
}

/** Arguments and results stay out of it: they are in the store, behind a credential. */
export function logCall(log: Log, call: Call, tookMs: number): void {
  const { id, run, agent, tool, outcome, attempts, repeatOf } = call;
  const fields = {
    call: id,
    run,
    agent: agent.id,
    user: call.user?.id,
    tool,
    outcome,
    class: call.class,
    attempts: attempts.length,
  };
  const level = outcome === "mismatch" || outcome === "unknown" ? "warn" : "info";
  log[level](extended(fields, { repeat_of: repeatOf, took_ms: Math.round(tookMs) }), "call");
}
