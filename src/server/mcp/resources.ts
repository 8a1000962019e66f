import { INVALID_PARAMS, ProtocolErrorCode, UriTemplate } from "@modelcontextprotocol/server";
import { LRUCache } from "lru-cache";
import { isObject, type JsonObject } from "../../base/json.js";
import type { Access } from "../../policy/access.js";
import { redactResult } from "../../redaction/redact.js";
import type { UpstreamRequest } from "./conversation.js";
import { redactNotice } from "./redaction.js";
import { uniqueByKey, type Listed, type Relay } from "./relay.js";
import { RpcFailure } from "./rpc.js";

const LISTS = {
  uri: ["resources/list", "resources"],
  uriTemplate: ["resources/templates/list", "resourceTemplates"],
} as const;
const MAX_URI_LENGTH = 16_384;

/** The resources of all upstreams as one collection, as far as a caller may see it. */
export class Resources {
  /** Who offers a URI, where a policy allows it on several upstreams. */
  readonly #owners = new LRUCache<string, Relay>({ max: 1000, ttl: 60_000 });

  constructor(private readonly relays: readonly Relay[]) {}

  async list(access: Access, key: keyof typeof LISTS, signal: AbortSignal): Promise<JsonObject> {
    const offering = access.policies.some(({ resources }) => resources.length > 0) ? this.#offering() : [];
    const lists = offering.map(async (relay) =>
      (await listed(relay, key, signal)).filter((item) => access.allowsResource(relay.name, item[key])),
    );
    return { [LISTS[key][1]]: uniqueByKey((await Promise.all(lists)).flat(), (item) => item[key]) };
  }

  /** The upstream for a URI or a template. It throws for one that the caller may not see. */
  async find(access: Access, uri: string): Promise<Relay> {
    if (uri.length > MAX_URI_LENGTH)
      throw new RpcFailure(INVALID_PARAMS, `A URI may have ${MAX_URI_LENGTH} characters.`);
    const allowed = this.#offering().filter(({ name }) => access.allowsResource(name, uri));
    const found = allowed.length > 1 ? await this.#owner(allowed, uri) : allowed[0];
    if (!found) throw notFound(uri);
    return found;
  }

  read(access: Access, uri: string, meta: JsonObject | undefined): UpstreamRequest {
    let redact: string[] = [];
    return {
      redact: (params) => redactNotice(params, redact),
      run: async (peer, signal) => {
        const relay = await this.find(access, uri);
        redact = access.redactions(`${relay.name}.${uri}`);
        const { contents, ...rest } = await relay
          .request("resources/read", { uri, ...(meta && { _meta: meta }) }, { peer, signal, redact })
          .catch((error: unknown) => Promise.reject(isNotFoundError(error) ? notFound(uri) : error));
        // A folder may answer with its files, each under its own URI.
        const parts = (Array.isArray(contents) ? contents : []).filter(isObject).flatMap((part) => {
          const own = typeof part.uri === "string" ? part.uri : uri;
          if (!access.allowsResource(relay.name, own)) return [];
          return (
            redactResult({ content: [part] }, [...redact, ...access.redactions(`${relay.name}.${own}`)]).content ?? []
          );
        });
        return { ...redactResult(rest, redact), contents: parts };
      },
    };
  }

  #offering(): Relay[] {
    return this.relays.filter((relay) => relay.offers("resources"));
  }

  /** The upstream that lists the URI, else one with a template that fits it, else one that uses its scheme, else the first. */
  async #owner(allowed: Relay[], uri: string): Promise<Relay | undefined> {
    const key = `${allowed.map(({ name }) => name).join()} ${uri}`;
    const known = this.#owners.get(key);
    if (known) return known;
    const offers = await Promise.all(
      allowed.map(async (relay) => {
        const [resources, templates] = await Promise.all([listed(relay, "uri"), listed(relay, "uriTemplate")]);
        return { relay, names: [...resources.map((item) => item.uri), ...templates.map((item) => item.uriTemplate)] };
      }),
    );
    const scheme = uri.slice(0, uri.indexOf(":") + 1);
    const whose = (test: (name: string) => boolean): Relay | undefined =>
      offers.find(({ names }) => names.some(test))?.relay;
    const owner = whose((name) => name === uri) ?? whose((name) => matchesTemplate(name, uri));
    if (owner) this.#owners.set(key, owner);
    return owner ?? whose((name) => name.startsWith(scheme)) ?? allowed[0];
  }
}

function listed<Key extends keyof typeof LISTS>(relay: Relay, key: Key, signal?: AbortSignal): Promise<Listed<Key>[]> {
  const [method, field] = LISTS[key];
  return relay.list(method, field, key, signal);
}

function matchesTemplate(template: string, uri: string): boolean {
  try {
    return UriTemplate.isTemplate(template) && new UriTemplate(template).match(uri) !== null;
  } catch {
    return false;
  }
}

/** A hidden resource and one that does not exist get this same answer. */
function notFound(uri: string): RpcFailure {
  return new RpcFailure(INVALID_PARAMS, `Resource not found: ${uri}`, { data: { uri } });
}

function isNotFoundError(error: unknown): boolean {
  if (!(error instanceof RpcFailure)) return false;
  const codes: number[] = [INVALID_PARAMS, ProtocolErrorCode.ResourceNotFound];
  return codes.includes(error.code) || /not found|unknown resource|no such/i.test(error.message);
}
