import type { JsonObject } from "../../base/json.js";
import type { Guard } from "../../guard/guard.js";
import type { Caller } from "../../guard/request.js";
import { userOf } from "../../model/user.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { redactNotice } from "./redaction.js";
import type { Relay } from "./relay.js";
import { REFUSED, RpcFailure } from "./rpc.js";
import { type Listener, ownerOf } from "./session.js";

const MAX_SUBSCRIPTIONS = 1024;

export const LIST_CHANGES = {
  toolsListChanged: "notifications/tools/list_changed",
  promptsListChanged: "notifications/prompts/list_changed",
  resourcesListChanged: "notifications/resources/list_changed",
};
export const RESOURCE_UPDATED = "notifications/resources/updated";

/** One subscription at an upstream, shared by all who asked for it. */
type SharedSubscription = { key: string; relay: Relay; uri: string; listeners: number; ready: Promise<unknown> };

/** Forwards the notifications that belong to no request, to the clients that may see them. */
export class NotificationRouter {
  readonly #listeners = new Map<Listener, Map<string, SharedSubscription>>();
  readonly #watches = new Map<string, SharedSubscription>();
  /** By upstream: its only caller so far, or null once it has had two. */
  readonly #soleCaller = new Map<string, string | null>();
  readonly #stops: (() => void)[];

  constructor(
    private readonly guard: Guard,
    relays: readonly Relay[],
  ) {
    this.#stops = [
      guard.onSurfaceChange((user) => this.#surfaceChanged(user)),
      ...relays.map(({ name, connection }) => connection.listen((method, params) => this.#heard(name, method, params))),
    ];
  }

  get size(): number {
    return this.#listeners.size;
  }

  join(listener: Listener): void {
    this.#listeners.set(listener, new Map());
  }

  leave(listener: Listener): void {
    for (const uri of this.#listeners.get(listener)?.keys() ?? []) this.unsubscribe(listener, uri);
    this.#listeners.delete(listener);
  }

  async subscribe(listener: Listener, relay: Relay, uri: string): Promise<void> {
    const own = this.#listeners.get(listener);
    if (!own || own.has(uri)) return;
    if (this.guard.upstreams.isPerUser(relay.name))
      throw new RpcFailure(REFUSED, "Subscriptions to an upstream with user_auth are not supported.");
    if (own.size >= MAX_SUBSCRIPTIONS)
      throw new RpcFailure(REFUSED, `A client may have ${MAX_SUBSCRIPTIONS} subscriptions.`);
    const key = `${relay.name}.${uri}`;
    const watch = this.#watches.get(key) ?? {
      key,
      relay,
      uri,
      listeners: 0,
      ready: relay.request("resources/subscribe", { uri }),
    };
    watch.listeners++;
    this.#watches.set(key, watch);
    own.set(uri, watch);
    try {
      await watch.ready;
    } catch (error) {
      this.unsubscribe(listener, uri);
      throw error;
    }
  }

  unsubscribe(listener: Listener, uri: string): void {
    const own = this.#listeners.get(listener);
    const watch = own?.get(uri);
    own?.delete(uri);
    if (!watch || --watch.listeners > 0) return;
    this.#watches.delete(watch.key);
    // If this fails, the upstream only sends updates that nobody receives.
    watch.relay.request("resources/unsubscribe", { uri }).catch(() => undefined);
  }

  /** A log message outside a call has no known owner, so it is forwarded only if the upstream has had one caller. */
  noteUse(upstream: string, caller: Caller): void {
    const sole = this.#soleCaller.get(upstream);
    if (sole === null) return;
    const owner = ownerOf(caller);
    this.#soleCaller.set(upstream, sole === undefined || sole === owner ? owner : null);
  }

  close(): void {
    for (const stop of this.#stops) stop();
    for (const listener of this.#listeners.keys()) listener.dismiss?.();
  }

  #surfaceChanged(user: string | undefined): void {
    for (const listener of this.#listeners.keys()) {
      if (user !== undefined && userOf(listener.caller).id !== user) continue;
      const { policies } = this.guard.access(listener.caller);
      listener.hear(LIST_CHANGES.toolsListChanged, {});
      if (policies.some(({ prompts }) => prompts.length > 0)) listener.hear(LIST_CHANGES.promptsListChanged, {});
      if (policies.some(({ resources }) => resources.length > 0)) listener.hear(LIST_CHANGES.resourcesListChanged, {});
    }
  }

  #heard(upstream: string, method: string, params: JsonObject): void {
    for (const [listener, watches] of this.#listeners) {
      const passed = this.#passed(listener.caller, watches, upstream, method, params);
      if (passed) listener.hear(method, passed);
    }
  }

  #passed(
    caller: Caller,
    watches: Map<string, SharedSubscription>,
    upstream: string,
    method: string,
    params: JsonObject,
  ): JsonObject | false {
    const access = this.guard.access(caller);
    switch (method) {
      case LIST_CHANGES.promptsListChanged:
        return access.policies.some(({ prompts }) => prompts.length > 0) && {};
      case LIST_CHANGES.resourcesListChanged:
        return access.policies.some(({ resources }) => resources.length > 0) && {};
      case RESOURCE_UPDATED: {
        const { uri } = params;
        if (typeof uri !== "string") return false;
        const watched = [...watches.values()].some(
          (watch) => watch.relay.name === upstream && isWithin(uri, watch.uri),
        );
        return watched && access.allowsResource(upstream, uri) && { uri };
      }
      case "notifications/message":
      case "notifications/elicitation/complete": {
        if (this.#soleCaller.get(upstream) !== ownerOf(caller)) return false;
        return maskSecrets(redactNotice(params, access.everyRedaction), this.guard.settings.secrets);
      }
      default:
        return false;
    }
  }
}

/** An update may name a part of the resource that was subscribed to. */
function isWithin(uri: string, whole: string): boolean {
  return uri === whole || uri.startsWith(whole.endsWith("/") ? whole : `${whole}/`);
}
