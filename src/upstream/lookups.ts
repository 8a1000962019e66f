import { LRUCache } from "lru-cache";
import type { Clock } from "../base/clock.js";
import { extended } from "../base/extended.js";
import { canonical, type Json } from "../base/json.js";
import type { Log } from "../base/log.js";
import { messageOf } from "../base/problem.js";
import { cut } from "../base/visible.js";
import type { Adapter, Lookup, Rulebook } from "../config/rulebook.js";
import type { Bounds } from "../config/settings.js";
import { type Fact, factKey, Facts, type LookupCall, type Need, withFacts } from "../expr/facts.js";
import type { Context } from "../expr/types.js";
import type { Identity } from "../model/receipt.js";
import { maskSecrets } from "../redaction/secrets.js";
import type { Asked } from "./errors/absence.js";
import { errorsLineFor, graphqlFailure, isAbsent } from "./lookup-failure.js";
import { readPage } from "./lookup-page.js";
import { type LookupRequest, lookupRequest } from "./lookup-request.js";
import { type Purpose, toolsOf } from "./provider.js";
import { NEXT_PAGE_KEY } from "./records/http.js";
import { resultText } from "./result.js";
import { lookupReadings, selectsFromNothing } from "./result-readings.js";
import type { Sent, Upstream } from "./upstream.js";
import type { Upstreams } from "./upstreams.js";

export interface FetchOptions {
  rulebook: Rulebook;
  /** Whose connections to read through, where an upstream has one for each caller. */
  caller?: Identity | undefined;
  /** What `now` is in the adapter's expressions. */
  nowMs: number;
  untilMs: () => number;
  /** Passes the cache by, at every depth. */
  fresh: boolean;
  purpose: Purpose;
  /** Told of each request that failed in a way that may pass. */
  onOutage?: () => void;
}

/** One lookup with all that it calls, which share a bound. */
type LookupBudget = FetchOptions & { lookupsLeft: number };
type Source = { upstream: Upstream; adapter: Adapter; lookup: Lookup };
type Cache = LRUCache<string, { value: Json; untilMs: number }>;

const TRANSIENT: readonly Sent["class"][] = ["unavailable", "timeout", "rate_limited", "internal"];
const MAX_DEPTH = 8;
const QUOTED_LENGTH = 500;
const CACHE_ENTRIES = 10_000;
const CACHE_LENGTH = 32 * 1024 * 1024;

/** Fetches the answers of lookups from the systems of record. */
export class Lookups {
  private readonly caches = new WeakMap<Rulebook, Cache>();
  private readonly warned = new WeakSet<Lookup>();

  constructor(
    readonly upstreams: Upstreams,
    private readonly deps: { clock: Clock; bounds: Bounds; log?: Log },
  ) {}

  /** Never rejects. */
  async fetch(call: LookupCall, options: FetchOptions): Promise<Fact> {
    const budget = { lookupsLeft: this.deps.bounds.lookups, ...options };
    const fact = await this.cached(call, budget, 0).catch((error: unknown) => ({ error: messageOf(error) }));
    return "error" in fact ? { error: `the lookup ${call.upstream}.${call.name} failed: ${fact.error}` } : fact;
  }

  private async cached(call: LookupCall, budget: LookupBudget, depth: number): Promise<Fact> {
    const { clock, bounds } = this.deps;
    const upstream = this.upstreams.get(call.upstream, budget.caller);
    const adapter = budget.rulebook.adapters.get(call.upstream);
    const lookup = adapter?.lookups.get(call.name);
    if (!upstream || !adapter || !lookup) return { error: "there is no such lookup" };
    if (depth > MAX_DEPTH) return { error: `lookups call each other more than ${MAX_DEPTH} deep` };
    if (budget.lookupsLeft-- <= 0) return { error: `more than ${bounds.lookups} lookups were needed (bounds.lookups)` };
    const read = (): Promise<Fact> => this.readAll({ upstream, adapter, lookup }, call.args, budget, depth);
    // A user's own session opens on first use, and a request is built from the schemas that it lists.
    if (upstream.owner !== undefined && upstream.connection.kind === "mcp") await upstream.connection.start();
    if (!lookup.cacheMs) return read();

    const cache = this.cacheOf(budget.rulebook);
    const key = `${JSON.stringify(upstream.owner ?? null)} ${factKey(call)}`;
    if (budget.fresh) {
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

  private async readAll(source: Source, args: Json[], budget: LookupBudget, depth: number): Promise<Fact> {
    const { upstream, adapter, lookup } = source;
    const { bounds } = this.deps;
    const params = Object.fromEntries(lookup.params.map((param, index) => [param, args[index] ?? null]));
    const facts = new Facts();
    const fetch = async (need: Need): Promise<Fact> =>
      typeof need === "string" ? { error: `a lookup cannot read ${need}` } : this.cached(need, budget, depth + 1);
    const compute = <T>(vars: Context["vars"], step: (context: Context) => T): Promise<T> =>
      withFacts(facts, fetch, bounds.lookups, () => step({ vars, nowMs: budget.nowMs, facts, maxSteps: bounds.steps }));
    const schemaOf = (tool: string) => toolsOf(upstream.connection).find(({ name }) => name === tool)?.inputSchema;

    const lists: Json[] = [];
    const cursors = new Set<string>();
    for (let cursor: Json | undefined; ;) {
      const request = await compute(params, (context) => lookupRequest(lookup, adapter, context, cursor, schemaOf));
      if ("error" in request) return request;
      const sent = await send(source, request.value, budget);
      const asked: Asked = { lookup: lookup.name, params, ...("tool" in request.value && request.value) };
      // A query finds nothing by giving no rows; what it cannot find is a table. A missing page is a list with a hole.
      if (sent.class === "not_found" && lookup.source.kind !== "sql" && cursor === undefined)
        return isAbsent(sent, asked) ? { value: null } : this.unprovedAbsence(source, sent, asked);
      if (TRANSIENT.includes(sent.class)) budget.onOutage?.();
      if (sent.delivery !== "accepted" || !sent.reply) return { error: `${sent.class}: ${sent.words}` };

      const { reply } = sent;
      const isTool = "tool" in request.value;
      const readings = isTool ? lookupReadings(reply, lookup, adapter.names) : [reply.structuredContent ?? null];
      const failure = sent.byAdapter
        ? undefined
        : readings.map((result) => graphqlFailure(result, asked)).find(Boolean);
      if (failure !== undefined)
        return { error: `its answer has a GraphQL error: ${maskSecrets(failure, upstream.secrets)}` };
      const linked = sent.reply._meta?.[NEXT_PAGE_KEY] === true;
      const page = await compute(extended({ result_text: resultText(reply) }, params), (context) =>
        readPage(lookup, adapter.names, context, readings, linked),
      );
      if ("error" in page) return isTool && selectsFromNothing(reply, lookup) ? { value: null } : page;
      if (!lookup.pages) return { value: page.value.selected };

      lists.push(page.value.selected);
      cursor = page.value.next;
      if (cursor === undefined) return { value: lists.flat() };
      if (cursors.has(canonical(cursor))) return { error: "the pagination cursor repeated" };
      if (lists.length >= lookup.pages.max) return { error: `it has more than ${lookup.pages.max} pages (pages.max)` };
      cursors.add(canonical(cursor));
    }
  }

  private unprovedAbsence({ upstream, lookup }: Source, sent: Sent, asked: Asked): Fact {
    const line = errorsLineFor(`${upstream.name}.${asked.tool ?? lookup.name}`, sent, asked);
    const advice = `This error does not prove that the record is absent. If it always means that, add this line to \`errors\` in the adapter of ${upstream.name}: ${line}`;
    // The line may quote a value, so the log only says where to find it.
    if (!this.warned.has(lookup)) {
      this.deps.log?.warn(
        { lookup: `${upstream.name}.${lookup.name}` },
        "a lookup failed on a not-found error that does not prove absence; the call's record has the line to add to the adapter's `errors`",
      );
    }
    this.warned.add(lookup);
    return { error: `not_found: ${cut(sent.words, QUOTED_LENGTH)} (${advice})` };
  }
}

function send(
  { upstream, adapter, lookup }: Source,
  request: LookupRequest,
  { untilMs, purpose }: LookupBudget,
): Promise<Sent> {
  const terms = { adapter, untilMs, purpose, safeToResend: true };
  if ("tool" in request) return upstream.callTool(extended(terms, request));
  return upstream.read(request.target, request.values, { ...terms, tool: lookup.name, attempts: request.attempts });
}
