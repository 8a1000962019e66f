import type { Json, JsonObject } from "./json.js";

// These stay loose on purpose: a proxy passes on the fields and content types that it does not know.

export type ToolDefinition = JsonObject & {
  name: string;
  description?: string;
  inputSchema: JsonObject;
  outputSchema?: JsonObject;
  annotations?: JsonObject;
};

export type ToolResult = JsonObject & {
  content?: Json[];
  structuredContent?: Json;
  isError?: boolean;
  _meta?: JsonObject;
};

export type RpcError = { code: number; message: string; data?: Json };

export const MISSING_CAPABILITY = -32021;
export const URL_ELICITATION_REQUIRED = -32042;
/** What a peer is notified of when an upstream answers with one of those two errors, which are meant for the client. */
export const CLIENT_ERROR = "readback/client-error";

/** The client behind one call, for what an upstream says or asks while that call runs. */
export interface Peer {
  /** The capabilities that the client declared. */
  readonly capabilities: JsonObject;
  /** Whether the client sent a progress token. */
  readonly wantsProgress: boolean;
  /** Progress or a log message. Progress goes out under the client's own token. */
  notify(method: string, params: JsonObject): void;
  /** Elicitation, sampling or roots. Rejects if the client cannot answer or has gone. `key` is the upstream's name for the question. */
  ask(method: string, params: JsonObject, key?: string): Promise<JsonObject>;
}
