import type { JsonObject } from "../base/json.js";
import type { Peer, RpcError, ToolDefinition } from "../base/mcp.js";
import type { Trial } from "../model/rows.js";

/** How one request to an upstream ended. Only `never_left` proves that the upstream did not act on it. */
export type Attempt =
  | { end: "answered"; result: JsonObject }
  | { end: "rpc_error"; error: RpcError }
  /** `renewable`: a token was refused, and the next request will carry a new one. */
  | { end: "http_error"; status: number; body: string; retryAfterMs?: number; renewable?: true }
  /** `unusable`: the reply was too large or malformed, or the request could not be built. Another try would end the same. */
  | { end: "never_left" | "lost" | "timed_out"; detail: string; unusable?: true; noCredential?: true };

/** A source of tokens for HTTP requests. */
export interface Credential {
  /** Renews the token first if it is due. Never rejects. */
  current(): Promise<string | Exclude<Attempt, { end: "answered" }>>;
  /** The upstream answered 401 to this token. */
  refused(token: string): void;
  /** Default: `Authorization: Bearer`. */
  headersFor?(token: string): Record<string, string>;
}

/** Whose request it is: the agent's own, a lookup for a rule or a read-back, or a read that judges a run. */
export type Purpose = "call" | "lookup" | "run_verdict";

export interface RequestOptions {
  /** Time that the peer spends on a question does not count. */
  timeoutMs: number;
  purpose: Purpose;
  signal?: AbortSignal | undefined;
  peer?: Peer | undefined;
  /** For an HTTP API with `user_auth`: the user's. */
  credential?: Credential | undefined;
}

export type Health = { up: true } | { up: false; reason: string };

/** What every kind of upstream has. */
export interface Link {
  readonly name: string;
  health(): Health;
  /** Resolves once the first try has ended, well or badly. It keeps trying in the background. */
  start(waitMs?: number): Promise<void>;
  close(): Promise<void>;
}

export interface CallOptions extends RequestOptions {
  /** The call's `_meta`: its idempotency key, its trace context and whatever the agent put there. */
  meta?: JsonObject | undefined;
  /** The argument that the proxy filled with the call's idempotency key. */
  keyArgument?: string | undefined;
  /** For a SQL write: asked once the statement has run, with its transaction's id. It is committed only on true. */
  beforeCommit?: ((trial: Trial, transaction: string) => Promise<boolean>) | undefined;
}

/** Anything that has tools. An MCP server is one kind. */
export interface ToolProvider extends Link {
  /** The last known list, kept while the upstream is unavailable. It is a new array only after a change. */
  tools(): readonly ToolDefinition[];
  /** Sends the call at most once, and never rejects. The result of an `answered` attempt is an MCP tool result. */
  call(name: string, args: JsonObject, options: CallOptions): Promise<Attempt>;
  /** What it was given and cannot offer as a tool, each with the reason. */
  unserved?(): readonly string[];
  /** For a list that can change. `listener` runs once `tools()` has the new list. Returns a way to stop listening. */
  onToolsChanged?(listener: () => void): () => void;
}

export function hasTools<T extends Link>(link: T): link is T & ToolProvider {
  return "call" in link;
}

/** Whether `start` gave up waiting for a first try that is still under way. */
export function isStarting(health: Health): boolean {
  return !health.up && health.reason.startsWith("it did not answer within");
}

export function toolsOf(link: Link): readonly ToolDefinition[] {
  return hasTools(link) ? link.tools() : [];
}
