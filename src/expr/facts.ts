import { canonical, type Json } from "../base/json.js";

export type LookupCall = { upstream: string; name: string; args: Json[] };

/** What the store knows of the run. These are facts too, so that a rule that does not read them never pays for them. */
export const RUN_FACTS: readonly string[] = ["history", "messages"] satisfies Need[];

/** What the rehearsal of a SQL write shows. */
export const ROW_FACTS = ["changes", "side_effects"] as const;

/** A read changes no row. */
export const NO_ROWS = { changes: { value: [] }, side_effects: { value: {} } } satisfies FactTable;

/** What an expression may have to wait for. */
export type Need = LookupCall | "history" | "messages" | (typeof ROW_FACTS)[number];

export type Fact = { value: Json } | { error: string };

/** Facts by key, such as `desk.ticket("17")`. */
export type FactTable = Record<string, Fact>;

export function factKey(need: Need): string {
  return typeof need === "string" ? need : `${need.upstream}.${need.name}(${need.args.map(canonical).join(", ")})`;
}

/** The facts fetched so far, and those that an evaluation needed but did not have. */
export class Facts {
  private readonly known: Map<string, Fact>;
  private readonly missing = new Map<string, Need>();

  constructor(table: FactTable = {}) {
    this.known = new Map(Object.entries(table));
  }

  /** Undefined if it is not known yet, in which case `takeMissing` reports it. */
  get(need: Need): Fact | undefined {
    const key = factKey(need);
    const fact = this.known.get(key);
    if (fact === undefined) this.missing.set(key, need);
    return fact;
  }

  set(need: Need, fact: Fact): void {
    this.known.set(factKey(need), fact);
  }

  get size(): number {
    return this.known.size;
  }

  /** The facts that were needed but unknown since the last call. */
  takeMissing(): Need[] {
    const needs = [...this.missing.values()];
    this.missing.clear();
    return needs;
  }

  /** The lookups' answers, for storing. The run's own facts are left out: the store has them already. */
  table(): FactTable {
    return Object.fromEntries([...this.known].filter(([key]) => !RUN_FACTS.includes(key)));
  }
}

/** Never rejects: a failure is a fact too. */
export type FetchFact = (need: Need) => Promise<Fact>;

/**
 * Runs a pure computation until it has every fact that it asks for; what it returned before that is thrown away.
 * Past `maxLookups`, further lookups fail.
 */
export async function withFacts<T>(facts: Facts, fetch: FetchFact, maxLookups: number, compute: () => T): Promise<T> {
  const tooMany: Fact = { error: `more than ${maxLookups} lookups were needed (bounds.lookups)` };
  for (;;) {
    const value = compute();
    const needs = facts.takeMissing();
    if (needs.length === 0) return value;
    const room = maxLookups - facts.size;
    await Promise.all(needs.map(async (need, index) => facts.set(need, index < room ? await fetch(need) : tooMany)));
  }
}
