import type { JsonObject } from "../../src/base/json.js";
import type { Attempt } from "../../src/upstream/connection.js";

export const accepted = (body: JsonObject): Attempt => ({
  end: "answered",
  result: { content: [], structuredContent: body },
});
export const error = (words: string): Attempt => ({
  end: "answered",
  result: { isError: true, content: [{ type: "text", text: words }] },
});
const rpcError = (code: number, message: string): Attempt => ({ end: "rpc_error", error: { code, message } });
const httpError = (status: number, body: string): Attempt => ({ end: "http_error", status, body });

const LOST: Attempt = { end: "lost", detail: "the connection was reset" };
const SILENCE: Attempt = { end: "timed_out", detail: "no reply" };
const UNAVAILABLE = httpError(503, "Unavailable");
/** The adapter's `errors` name this one as a refusal. */
const DECLINED = error("E_DECLINED");
const WORDED_AS_REFUSALS = [
  error("Invalid arguments: amount"),
  error("MCP error -32602: Invalid params"),
  error("403 Forbidden"),
  error("409 Conflict: it already exists"),
  error("no such table: receipts"),
  error("Session not found"),
];
const BAD_OUTPUT = [
  error("MCP error -32602: Output validation error: Invalid structured content for tool"),
  rpcError(-32602, "Output validation error: Tool has an output schema but no structured content was provided"),
  rpcError(-32602, "Invalid tools/call result: expected array"),
];

export interface Fate {
  lands: "now" | "late" | "partly" | "briefly" | "never";
  says: "accepted" | "refused" | "doubtful";
  /** What the bank answers, if not a success: any one of these. */
  replies?: Attempt[];
  /** What a refusal rests on, besides its wording. */
  proof?: "adapter" | "protocol";
}

const fates = {
  none: { lands: "now", says: "accepted" },
  dropped: { lands: "never", says: "doubtful", replies: [SILENCE] },
  reply_lost: { lands: "now", says: "doubtful", replies: [LOST] },
  late: { lands: "late", says: "doubtful", replies: [SILENCE] },
  late_after_reset: { lands: "late", says: "doubtful", replies: [LOST] },
  late_after_success: { lands: "late", says: "accepted" },
  partial: { lands: "partly", says: "accepted" },
  lie: { lands: "never", says: "accepted" },
  reverted: { lands: "briefly", says: "accepted" },
  error_before: { lands: "never", says: "doubtful", replies: [UNAVAILABLE] },
  error_after: { lands: "now", says: "doubtful", replies: [error("Something broke. It is safe to try again.")] },
  bad_output: { lands: "now", says: "doubtful", replies: BAD_OUTPUT },
  limit_worded_after: { lands: "now", says: "refused", replies: [error("Rate limit exceeded. Try again.")] },
  rate_limited: { lands: "never", says: "refused", replies: [httpError(429, "Slow down")], proof: "protocol" },
  refused: { lands: "never", says: "refused", replies: WORDED_AS_REFUSALS },
  refused_after: { lands: "now", says: "refused", replies: WORDED_AS_REFUSALS },
  refused_then_late: { lands: "late", says: "refused", replies: WORDED_AS_REFUSALS },
  bad_params: { lands: "never", says: "refused", replies: [rpcError(-32602, "Invalid params")], proof: "protocol" },
  declined: { lands: "never", says: "refused", replies: [DECLINED], proof: "adapter" },
  declined_after: { lands: "now", says: "refused", replies: [DECLINED], proof: "adapter" },
} satisfies Record<string, Fate>;
export type Fault = keyof typeof fates;

/** What can become of a write. */
export const FATES: Record<Fault, Fate> = fates;

export const READ_FAILURES = [LOST, SILENCE, UNAVAILABLE];

/** Failures that sound as if the record were missing. None says so of the key that was asked for. */
export const misleadingFailures = (key: string, part: string): Attempt[] => [
  error(`no such table: ${part}`),
  error(`relation "${part}" does not exist`),
  error("Session not found"),
  error("HTTP 404: Session not found"),
  error("Tool get not found"),
  error(`Shard ${key}0 not found`),
  error(`Could not read ${key}: no such table: ${part}`),
  error("ENOENT: no such file or directory, open '/etc/bank.conf'"),
  rpcError(-32001, "Session not found"),
  rpcError(-32601, "Method not found"),
  httpError(404, "Not Found"),
];

export interface Weather {
  writeFaults: readonly Fault[];
  writeFaultRate: number;
  readFaultRate: number;
  misleadingReadRate: number;
  staleReadRate: number;
}

export const CALM: Weather = {
  writeFaults: [],
  writeFaultRate: 0,
  readFaultRate: 0,
  misleadingReadRate: 0,
  staleReadRate: 0,
};
