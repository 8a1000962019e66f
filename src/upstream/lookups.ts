import { LRUCache } from "lru-cache";
import type { Clock } from "../base/clock.js";
import { extended } from "../base/extended.js";
import { canonical, type Json } from "../base/json.js";
import { messageOf } from "../base/problem.js";
import type { Adapter, Lookup, Rulebook } from "../config/rulebook.js";
import type { Bounds } from "../config/settings.js";
import { type Fact, factKey, Facts, type LookupCall, type Need, withFacts } from "../expr/facts.js";
import type { Context } from "../expr/types.js";
import type { Purpose } from "./connection.js";
import { readPage } from "./lookup-page.js";
import { type LookupRequest, lookupRequest } from "./lookup-request.js";
import { resultValue } from "./result.js";
import type { Sent, Upstream } from "./upstream.js";

export interface FetchOptions {
  rulebook: Rulebook;
  /** What `now` is in the adapter's expressions. */
  nowMs: number;
  untilMs: () => number;
  /** Passes the cache by, at every depth. */
  fresh: boolean;
  purpose: Purpose;
}

/** One look-up with all that it calls, which share a bound. */
type Errand = FetchOptions & { lookupsLeft: number };
type Source = { upstream: Upstream; adapter: Adapter; lookup: Lookup };
type Cache = LRUCache<string, { value: Json; untilMs: number }>;

const MAX_DEPTH = 8;
const CACHE_ENTRIES = 10_000;
const CACHE_LENGTH = 32 * 1024 * 1024;

/** Fetches the answers of look-ups from the systems of record. */
export class Lookups {
  private readonly caches = new WeakMap<Rulebook, Cache>();

  constructor(
    private readonly upstreams: ReadonlyMap<string, Upstream>,
    private readonly deps: { clock: Clock; bounds: Bounds },
  ) {}

  /** Never rejects. */
  async fetch(call: LookupCall, options: FetchOptions): Promise<Fact> {
    const errand = { lookupsLeft: this.deps.bounds.lookups, ...options };
    const fact = await this.cached(call, errand, 0).catch((error: unknown) => ({ error: messageOf(error) }));
    return "error" in fact ? { error: `the look-up ${call.upstream}.${call.name} failed: ${fact.error}` } : fact;
  }

  private async cached(call: LookupCall, errand: Errand, depth: number): Promise<Fact> {
    const { clock, bounds } = this.deps;
    const upstream = this.upstreams.get(call.upstream);
    const adapter = errand.rulebook.adapters.get(call.upstream);
    const lookup = adapter?.lookups.get(call.name);
    if (!upstream || !adapter || !lookup) return { error: "there is no such look-up" };
    if (depth > MAX_DEPTH) return { error: `look-ups call each other more than ${MAX_DEPTH} deep` };
    if (errand.lookupsLeft-- <= 0)
      return { error: `more than ${bounds.lookups} look-ups were needed (bounds.lookups)` };
    const read = (): Promise<Fact> => this.readAll({ upstream, adapter, lookup }, call.args, errand, depth);
    if (!lookup.cacheMs) return read();

    const cache = this.cacheOf(errand.rulebook);
    const key = factKey(call);
    if (errand.fresh) {
      // A fresh read comes with a write, after which the kept answer is likely to be wrong.
      cache.delete(key);
      return read();
    }
    const kept = cache.get(key);
    if (kept && clock.now() < kept.untilMs) return { value: kept.value };
    const untilMs = clock.now() + lookup.cacheMs;
    const fact = await read();
    if ("value" in fact)
      cache.set(key, { value: fact.value, untilMs }, { size: key.length + JSON.stringify(fact.value).length });
    return fact;
  }

  private cacheOf(rulebook: Rulebook): Cache {
    const cache = this.caches.get(rulebook) ?? new LRUCache({ max: CACHE_ENTRIES, maxSize: CACHE_LENGTH });
    this.caches.set(rulebook, cache);
    return cache;
  }

  private async readAll(source: Source, args: Json[], errand: Errand, depth: number): Promise<Fact> {
    const { upstream, adapter, lookup } = source;
    const { bounds } = this.deps;
    const params = Object.fromEntries(lookup.params.map((param, index) => [param, args[index] ?? null]));
    const facts = new Facts();
    const fetch = async (need: Need): Promise<Fact> =>
      need === "history" ? { error: "a look-up cannot read history" } : this.cached(need, errand, depth + 1);
    const compute = <T>(vars: Context["vars"], step: (context: Context) => T): Promise<T> =>
      withFacts(facts, fetch, bounds.lookups, () => step({ vars, nowMs: errand.nowMs, facts, maxSteps: bounds.steps }));
    const { connection } = upstream;
    const schemaOf = (tool: string) =>
      connection.kind === "mcp" ? connection.tools().find(({ name }) => name === tool)?.inputSchema : undefined;

    const lists: Json[] = [];
    const cursors = new Set<string>();
    for (let cursor: Json | undefined; ;) {
      const request = await compute(params, (context) => lookupRequest(lookup, adapter, context, cursor, schemaOf));
      if ("error" in request) return request;
      const sent = await send(source, request.value, errand);
      // A query finds nothing by giving no rows; what it cannot find is a table. A missing page is a list with a hole.
      if (sent.class === "not_found" && lookup.source.kind !== "sql" && cursor === undefined) return { value: null };
      if (sent.delivery !== "accepted" || !sent.reply) return { error: `${sent.class}: ${sent.words}` };

      const result = connection.kind === "mcp" ? resultValue(sent.reply) : (sent.reply.structuredContent ?? null);
      const linked = connection.kind === "http" && sent.reply.hasNextPage === true;
      const page = await compute(extended(params, { result }), (context) =>
        readPage(lookup, adapter.names, context, linked),
      );
      if ("error" in page) return page;
      if (!lookup.pages) return { value: page.value.selected };

      lists.push(page.value.selected);
      cursor = page.value.next;
      if (cursor === undefined) return { value: lists.flat() };
      if (cursors.has(canonical(cursor))) return { error: "its pages go round in a circle" };
      if (lists.length >= lookup.pages.max) return { error: `it has more than ${lookup.pages.max} pages (pages.max)` };
      cursors.add(canonical(cursor));
    }
  }
}

function send(
  { upstream, adapter, lookup }: Source,
  request: LookupRequest,
  { untilMs, purpose }: Errand,
): Promise<Sent> {
  const terms = { adapter, untilMs, purpose, safeToResend: true };
  if ("tool" in request) return upstream.callTool(extended(terms, request));
  return upstream.read(request.target, request.values, { ...terms, tool: lookup.name, attempts: request.attempts });
}
