import type { JsonObject } from "../../base/json.js";
import type { Guard } from "../../guard/guard.js";
import type { Conversations } from "./conversations.js";
import type { NotificationRouter } from "./notification-router.js";
import type { Exchange } from "./peer.js";
import type { Prompts } from "./prompts.js";
import type { Relay } from "./relay.js";
import type { Resources } from "./resources.js";

export interface Services {
  guard: Guard;
  relays: readonly Relay[];
  resources: Resources;
  prompts: Prompts;
  notifier: NotificationRouter;
  conversations: Conversations;
}

/** Answers one method with its result, or throws RpcFailure. */
export type Handler = (exchange: Exchange, services: Services) => JsonObject | Promise<JsonObject>;
