import { isObject, type JsonObject } from "../../base/json.js";
import { MISSING_CAPABILITY, type Peer, type RpcError } from "../../base/mcp.js";
import { METHOD_NOT_FOUND } from "./protocol.js";

export type Answer = { result: JsonObject } | { error: RpcError };

const DECLINED: Answer = { result: { action: "decline" } };

/**
 * What an upstream may ask: all that can be relayed, or for one call what its client can do.
 * Roots are never offered. A server takes them as its sandbox, which is not the agent's to choose.
 */
export function clientCapabilities(sampling: boolean, peer?: Peer): JsonObject {
  const offered = peer?.capabilities ?? { elicitation: { form: {}, url: {} }, sampling: {} };
  return {
    ...(isObject(offered.elicitation) && { elicitation: offered.elicitation }),
    ...(sampling && isObject(offered.sampling) && { sampling: offered.sampling }),
  };
}

/** Puts an upstream's question to the client, if there is one. Never rejects. */
export async function answer(
  method: string,
  params: JsonObject,
  peer: Peer | undefined,
  sampling: boolean,
  key?: string,
): Promise<Answer> {
  const relay = (otherwise: Answer): Promise<Answer> | Answer =>
    peer?.ask(method, params, key).then(
      (result) => ({ result }),
      () => otherwise,
    ) ?? otherwise;
  const cannot = (message: string): Answer => ({ error: { code: MISSING_CAPABILITY, message } });

  switch (method) {
    case "ping":
      return { result: {} };
    case "elicitation/create":
      return relay(DECLINED);
    case "sampling/createMessage":
      return sampling
        ? relay(cannot("No client could answer the sampling request"))
        : cannot("Sampling is not turned on for this upstream");
    default:
      return { error: { code: METHOD_NOT_FOUND, message: `The client does not offer ${method}` } };
  }
}
