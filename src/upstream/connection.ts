import type { Json, JsonObject } from "../base/json.js";
import type { Peer, RpcError, ToolDefinition } from "../base/mcp.js";

/** How one request to an upstream ended. Only `never_left` proves that the upstream did not act on it. */
export type Attempt =
  | { end: "answered"; result: JsonObject }
  | { end: "rpc_error"; error: RpcError }
  | { end: "http_error"; status: number; body: string; retryAfterMs?: number }
  /** `unusable`: a reply came, but too large or malformed. The upstream is alive, and would say the same again. */
  | { end: "never_left" | "lost" | "timed_out"; detail: string; unusable?: true };

/** Whose request it is: the agent's own, a lookup for a rule or a read-back, or a read that judges a run. */
export type Purpose = "call" | "lookup" | "run_verdict";

export interface RequestOptions {
  /** Time that the peer spends on a question does not count. */
  timeoutMs: number;
  purpose: Purpose;
  signal?: AbortSignal | undefined;
  peer?: Peer | undefined;
}

export type Health = { up: true } | { up: false; reason: string };

interface Source {
  readonly name: string;
  health(): Health;
  /** Resolves once the first try has ended, well or badly. It keeps trying in the background. */
  start(): Promise<void>;
  close(): Promise<void>;
}

/** A link to an MCP server. It sends each request at most once, and never rejects. */
export interface McpConnection extends Source {
  readonly kind: "mcp";
  /** The last list that was read, kept while the upstream is out. It is a new array only after a change. */
  tools(): readonly ToolDefinition[];
  capabilities(): JsonObject;
  instructions(): string | undefined;
  request(method: string, params: JsonObject, options: RequestOptions): Promise<Attempt>;
  /**
   * Notifications that belong to no call. `notifications/tools/list_changed` comes after `tools()` has the new list,
   * also when the upstream joins late. Returns a way to stop listening.
   */
  listen(listener: (method: string, params: JsonObject) => void): () => void;
}

/** A database or an HTTP API that is only read. An answer is `{ structuredContent: <the rows or the body> }`. */
export interface RecordSource extends Source {
  readonly kind: "sql" | "http";
  /** `target` is a query with `values` to bind, or an encoded path below the base URL. */
  read(target: string, values: Json[], options: RequestOptions): Promise<Attempt>;
}

export type Connection = McpConnection | RecordSource;
