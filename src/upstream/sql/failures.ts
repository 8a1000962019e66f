import { messageOf } from "../../base/problem.js";
import { StatementRefused } from "../../sql/statement.js";
import { type Failure, neverLeft } from "../attempt.js";
import type { NotRun } from "../rehearser.js";
import { ConnectionLost, sqlState } from "./sessions.js";

export function refusal(message: string): Failure {
  return { end: "rpc_error", error: { code: -32602, message } };
}

/** An error's detail is left out, since it quotes whole rows. */
export function describeError(error: unknown): string {
  const state = sqlState(error);
  return state === undefined ? messageOf(error) : `${messageOf(error)} (SQLSTATE ${state})`;
}

/** For an error before any COMMIT. The server has rolled back, or will. */
export function failureOf(error: unknown): Failure {
  const message = describeError(error);
  const state = sqlState(error);
  if (error instanceof ConnectionLost || state?.startsWith("57P")) return neverLeft(message);
  // A statement that ran out of time would do so again.
  if (state === "57014" || state === "55P03") return { end: "timed_out", detail: message, unusable: true };
  if (error instanceof StatementRefused || error instanceof RangeError) return refusal(message);
  return { end: "rpc_error", error: { code: -32603, message } };
}

export function notRun(error: unknown): NotRun {
  return error instanceof StatementRefused ? { refused: error.message } : { failure: failureOf(error) };
}
