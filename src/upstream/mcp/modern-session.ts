import { type Clock, sleep } from "../../base/clock.js";
import { isObject, type JsonObject } from "../../base/json.js";
import type { Peer } from "../../base/mcp.js";
import { answered, type Failure, wordsOf } from "../attempt.js";
import type { Attempt } from "../connection.js";
import { within } from "../within.js";
import { converse } from "./input-required.js";
import { unusable } from "./message.js";
import { modernHeaders } from "./modern-headers.js";
import * as protocol from "./protocol.js";
import { clientCapabilities } from "./questions.js";
import type { Rpc, RpcOptions } from "./rpc.js";
import { greetingOf, type Session, type SessionOptions, withOwnMeta } from "./session.js";

const RELISTEN_MS = 1000;
const LISTS = ["tools", "prompts", "resources"];

/** Revision 2026-07-28, where each request says who is asking and notifications come on `subscriptions/listen`. */
export async function discover(
  rpc: Rpc,
  sampling: boolean,
  timeoutMs: number,
  clock: Clock,
): Promise<Session | Failure> {
  const session = new ModernSession(rpc, sampling, clock);
  const attempt = await session.request("server/discover", {}, { timeoutMs });
  if (attempt.end !== "answered") return attempt;
  const versions = attempt.result.supportedVersions;
  if (Array.isArray(versions) && versions.includes(protocol.MODERN_VERSION))
    return Object.assign(session, greetingOf(attempt.result));
  return unusable(`it does not speak revision ${protocol.MODERN_VERSION}`);
}

class ModernSession implements Session {
  capabilities: JsonObject = {};
  instructions: string | undefined;
  /** By resource URI; the lists are under the empty key. */
  private readonly subscriptions = new Map<string, { stop: AbortController; opened: Promise<Attempt> }>();
  private readonly acknowledge = new Map<number, () => void>();

  constructor(
    readonly rpc: Rpc,
    private readonly sampling: boolean,
    private readonly clock: Clock,
  ) {}

  async request(
    method: string,
    params: JsonObject,
    options: SessionOptions,
    inputSchema?: JsonObject,
  ): Promise<Attempt> {
    const uri = typeof params.uri === "string" ? params.uri : undefined;
    if (method === "resources/subscribe" && uri)
      return this.subscribe(uri, { resourceSubscriptions: [uri] }, options.timeoutMs);
    if (method === "resources/unsubscribe" && uri) return this.unsubscribe(uri);
    const leg = (continuation: JsonObject, timeoutMs: number): Promise<Attempt> =>
      this.send(method, { ...params, ...continuation }, { ...options, timeoutMs }, inputSchema);
    const attempt = await converse(leg, options, this.sampling, this.clock);
    return attempt.end === "answered" ? plainResult(attempt.result) : attempt;
  }

  async watch(listener: (method: string, params: JsonObject) => void, timeoutMs: number): Promise<void> {
    this.rpc.onNotification = (method, params) => {
      if (method !== "notifications/subscriptions/acknowledged")
        return listener(method, without(params, protocol.SUBSCRIPTION_KEY));
      if (isObject(params._meta)) this.acknowledge.get(Number(params._meta[protocol.SUBSCRIPTION_KEY]))?.();
    };
    const changing = LISTS.filter((list) => isObject(this.capabilities[list]) && this.capabilities[list].listChanged);
    if (changing.length === 0) return;
    await this.subscribe("", Object.fromEntries(changing.map((list) => [`${list}ListChanged`, true])), timeoutMs);
  }

  private send(method: string, params: JsonObject, options: RpcOptions, inputSchema?: JsonObject): Promise<Attempt> {
    const headers = modernHeaders(method, params, inputSchema);
    return this.rpc.request(method, withOwnMeta(params, this.envelope(options.peer)), {
      ...options,
      headers,
      modern: true,
    });
  }

  private envelope(peer: Peer | undefined): JsonObject {
    return {
      [protocol.VERSION_KEY]: protocol.MODERN_VERSION,
      [protocol.CLIENT_KEY]: protocol.CLIENT_INFO,
      [protocol.CAPABILITIES_KEY]: clientCapabilities(this.sampling, peer),
      ...(peer && { [protocol.LOG_LEVEL_KEY]: "debug" }),
    };
  }

  private async subscribe(key: string, filter: JsonObject, timeoutMs: number): Promise<Attempt> {
    let subscription = this.subscriptions.get(key);
    if (subscription === undefined) {
      const stop = new AbortController();
      const opened = new Promise<Attempt>((resolve) => void this.listen(filter, stop.signal, resolve));
      this.subscriptions.set(key, (subscription = { stop, opened }));
    }
    const attempt = await within(this.clock, timeoutMs, subscription.opened);
    if (attempt?.end !== "answered") this.unsubscribe(key);
    return attempt ?? { end: "timed_out", detail: "the subscription was not acknowledged" };
  }

  private unsubscribe(key: string): Attempt {
    this.subscriptions.get(key)?.stop.abort();
    this.subscriptions.delete(key);
    return answered();
  }

  private async listen(
    notifications: JsonObject,
    signal: AbortSignal,
    opened: (attempt: Attempt) => void,
  ): Promise<void> {
    let acknowledged = false;
    let id = 0;
    const onSent = (sent: number): void => {
      this.acknowledge.set((id = sent), () => {
        acknowledged = true;
        opened(answered());
      });
    };
    const end = await this.send("subscriptions/listen", { notifications }, { timeoutMs: Infinity, signal, onSent });
    this.acknowledge.delete(id);
    opened(end);
    if (!acknowledged || this.rpc.endReason !== undefined) return;
    // Changes go unheard from here on. A new session reads the lists again and subscribes anew.
    await sleep(this.clock, RELISTEN_MS, signal);
    if (!signal.aborted)
      this.rpc.ended(`its notifications stopped (${wordsOf(end) || "it ended the subscription"})`, true);
  }
}

/** A result as the earlier revisions would give it. */
function plainResult({ resultType = "complete", ...result }: JsonObject): Attempt {
  if (resultType !== "complete") return unusable(`its resultType is ${JSON.stringify(resultType).slice(0, 40)}`);
  return { end: "answered", result: without(result, protocol.SERVER_KEY) };
}

function without(value: JsonObject, metaKey: string): JsonObject {
  const { _meta, ...rest } = value;
  const kept = Object.entries(isObject(_meta) ? _meta : {}).filter(([key]) => key !== metaKey);
  return kept.length === 0 ? rest : { ...rest, _meta: Object.fromEntries(kept) };
}
