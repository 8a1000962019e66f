import { lookupsOf } from "../expr/mentions.js";
import type { Adapter, Lookup, Rulebook } from "./rulebook.js";

/** Finds a lookup by its full name, `upstream.name`. */
export function findLookup(name: string, rulebook: Rulebook): { adapter: Adapter; lookup: Lookup } | undefined {
  const dot = name.lastIndexOf(".");
  const adapter = rulebook.adapters.get(name.slice(0, dot));
  const lookup = adapter?.lookups.get(name.slice(dot + 1));
  return adapter && lookup && { adapter, lookup };
}

/** The tool, as `upstream.tool`, that answers a lookup; undefined if it reads a database or an API. */
export function toolBehind(name: string, rulebook: Rulebook): string | undefined {
  const found = findLookup(name, rulebook);
  return found?.lookup.source.kind === "tool" ? `${found.adapter.upstream}.${found.lookup.source.tool}` : undefined;
}

/** These lookups and all that their `select` calls, since any of those may be where a value came from. */
export function withSources(lookups: readonly string[], rulebook: Rulebook): string[] {
  const all = new Set(lookups);
  for (const name of all) {
    const found = findLookup(name, rulebook);
    if (found?.lookup.select) for (const inner of lookupsOf(found.lookup.select, found.adapter.names)) all.add(inner);
  }
  return [...all];
}

/** The lookup that a fact such as `desk.ticket("17")` is an answer of. */
export function lookupOfFact(key: string): string {
  return key.slice(0, key.indexOf("("));
}
