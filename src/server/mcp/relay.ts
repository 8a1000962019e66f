import { INTERNAL_ERROR } from "@modelcontextprotocol/server";
import { isObject, type Json, type JsonObject } from "../../base/json.js";
import type { Log } from "../../base/log.js";
import type { Peer, RpcError } from "../../base/mcp.js";
import { messageOf } from "../../base/problem.js";
import type { Guard } from "../../guard/guard.js";
import type { Identity } from "../../model/receipt.js";
import { redactText, redactValue } from "../../redaction/redact.js";
import { maskSecrets } from "../../redaction/secrets.js";
import type { McpConnection } from "../../upstream/connection.js";
import { RpcFailure } from "./rpc.js";

const MAX_PAGES = 1000;

/** An upstream that speaks MCP, for the requests that are not tool calls. They change nothing, so they get no receipt. */
export class Relay {
  readonly name: string;

  constructor(
    readonly connection: McpConnection,
    readonly prefix: string,
    private readonly timeoutMs: number,
    private readonly secrets: readonly string[],
    private readonly log: Log,
  ) {
    this.name = connection.name;
  }

  offers(capability: string): JsonObject | undefined {
    const offered = this.connection.capabilities()[capability];
    return isObject(offered) ? offered : undefined;
  }

  /** Throws the upstream's own error, with `redact`'s fields redacted. */
  async request(
    method: string,
    params: JsonObject,
    { redact = [], ...options }: { signal?: AbortSignal; peer?: Peer; redact?: string[] } = {},
  ): Promise<JsonObject> {
    const attempt = await this.connection.request(method, params, {
      ...options,
      timeoutMs: this.timeoutMs,
      purpose: "call",
    });
    if (attempt.end === "answered") {
      // The upstream's caching hints do not account for the policy, so they are dropped.
      const { ttlMs: _ttl, cacheScope: _scope, ...result } = attempt.result;
      return maskSecrets(result, this.secrets);
    }
    if (attempt.end === "rpc_error") {
      const { code, message, data } = maskSecrets(attempt.error, this.secrets) as RpcError;
      throw new RpcFailure(code, redactText(message, redact, [data ?? null]), {
        data: data && redactValue(data, redact),
      });
    }
    const why = attempt.end === "http_error" ? `HTTP ${attempt.status}` : attempt.end.replace("_", " ");
    throw new RpcFailure(INTERNAL_ERROR, `The upstream "${this.name}" did not answer ${method} (${why}).`);
  }

  /**
   * The items under `field`, from every page, that have a string `key`. One failing upstream does not fail the list.
   */
  async list<Key extends string>(
    method: string,
    field: string,
    key: Key,
    signal?: AbortSignal,
  ): Promise<Listed<Key>[]> {
    const pages: Json[] = [];
    const seen = new Set<Json>();
    try {
      for (let params: JsonObject = {}; seen.size < MAX_PAGES;) {
        const { [field]: items = [], nextCursor: cursor } = await this.request(method, params, { signal });
        pages.push(items);
        if (!cursor || seen.has(cursor)) break;
        seen.add(cursor);
        params = { cursor };
      }
    } catch (error) {
      if (!signal?.aborted) this.log.warn({ upstream: this.name, method }, `a list is incomplete: ${messageOf(error)}`);
    }
    return (pages as unknown[])
      .flat()
      .filter((item): item is Listed<Key> => isObject(item) && typeof item[key] === "string");
  }
}

export type Listed<Key extends string> = JsonObject & Record<Key, string>;

/** The shared ones, and with a `user` also that user's own. */
export function relaysOf({ upstreams, settings }: Guard, log: Log, user?: Identity): Relay[] {
  return [...settings.upstreams].flatMap(([name, entry]) => {
    const connection = upstreams.get(name, user)?.connection;
    if (connection?.kind !== "mcp" || !("prefix" in entry)) return [];
    return [new Relay(connection, entry.prefix, Math.min(entry.timeoutMs, settings.deadlineMs), settings.secrets, log)];
  });
}

/** If two upstreams offer the same name, the first in readback.yaml wins. */
export function uniqueByKey<T>(items: T[], nameOf: (item: T) => string): T[] {
  const byName = new Map<string, T>();
  for (const item of items) if (!byName.has(nameOf(item))) byName.set(nameOf(item), item);
  return [...byName.values()];
}
