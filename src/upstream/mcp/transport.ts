import type { HttpHeaders } from "../../base/http.js";
import type { JsonObject } from "../../base/json.js";
import type { Id } from "../../mcp/json-rpc.js";
import type { Failure } from "../attempt.js";

/** What a transport tells its owner. */
export interface Receiver {
  /** One message as text, or the two ends of one that is too large. `via` is the request on whose stream it came. */
  text(text: string, whole: boolean, via?: Id): void;
  awaits(id: Id): boolean;
  /** No reply to this request will come any more. It is ignored if one has. */
  failed(id: Id, failure: Failure): void;
  /** The link takes no new request. Unless `draining`, those that are under way are lost. */
  ended(reason: string, draining?: boolean): void;
}

/** A request that is on its way. */
export interface Sending {
  /** False only while it is certain that nothing was written. */
  readonly left: boolean;
  abort(): void;
}

export interface Transport {
  /** Whether aborting a request is something that the upstream can see. */
  readonly streamPerRequest: boolean;
  request(id: Id, body: string, headers: HttpHeaders): Sending;
  /** A notification or an answer. Resolves once it has gone, or could not. */
  post(message: JsonObject): Promise<void>;
  /** The `initialize` handshake has agreed on a revision. */
  initialized?(version: string): Promise<void>;
  close(): Promise<void>;
}

export type OpenTransport = (receiver: Receiver) => Transport;
