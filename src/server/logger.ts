import { destination, pino, stdTimeFunctions } from "pino";
import type { Log } from "../base/log.js";
import type { Settings } from "../config/settings.js";
import type { Call } from "../store/records.js";
import { strike } from "../upstream/secrets.js";

const STDERR = 2;
/** Lines past this are dropped. A reader that falls behind must not hold calls up, and the audit log is the record. */
const MAX_UNWRITTEN_BYTES = 8 * 1024 * 1024;

/** JSON lines on standard error, with every secret struck out. */
export function createLogger({ logLevel, secrets }: Pick<Settings, "logLevel" | "secrets">): Log {
  return pino(
    {
      level: logLevel,
      base: { pid: process.pid },
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      hooks: { streamWrite: (line) => strike(line, secrets) },
    },
    destination({ dest: STDERR, sync: false, maxLength: MAX_UNWRITTEN_BYTES }),
  );
}

/** Arguments and results stay out of it: they are in the store, behind a credential. */
export function logCall(log: Log, call: Call, tookMs: number): void {
  const { id, run, agent, tool, outcome, attempts, repeatOf } = call;
  const fields = { call: id, run, agent: agent.id, tool, outcome, class: call.class, attempts: attempts.length };
  const level = outcome === "mismatch" || outcome === "unknown" ? "warn" : "info";
  log[level]({ ...fields, repeat_of: repeatOf, took_ms: Math.round(tookMs) }, "call");
}
