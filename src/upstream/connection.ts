import type { Json, JsonObject } from "../base/json.js";
import type { Attempt, Link, RequestOptions, ToolProvider } from "./provider.js";

export type { Attempt, Health, Purpose, RequestOptions } from "./provider.js";

/** An MCP server. Beside tools it has resources, prompts and notifications, which the proxy relays. */
export interface McpConnection extends ToolProvider {
  readonly kind: "mcp";
  onToolsChanged(listener: () => void): () => void;
  capabilities(): JsonObject;
  instructions(): string | undefined;
  /** Sends the request at most once, and never rejects. */
  request(method: string, params: JsonObject, options: RequestOptions): Promise<Attempt>;
  /**
   * Notifications that belong to no call. `notifications/tools/list_changed` comes after `tools()` has the new list,
   * also when the upstream joins late. Returns a way to stop listening.
   */
  listen(listener: (method: string, params: JsonObject) => void): () => void;
}

/** A database or an HTTP API that lookups read. An answer is `{ structuredContent: <the rows or the body> }`. */
export interface RecordSource extends Link {
  readonly kind: "sql" | "http";
  /** `target` is a query with `values` to bind, or an encoded path below the base URL. */
  read(target: string, values: Json[], options: RequestOptions): Promise<Attempt>;
}

/** A record source may have tools too. Ask `hasTools` and `hasRecords`, not `kind`, what a connection can do. */
export type Connection = McpConnection | RecordSource | (RecordSource & ToolProvider);

export function hasRecords<T extends Link>(link: T): link is T & RecordSource {
  return "read" in link;
}
