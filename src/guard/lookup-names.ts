import type { Adapter, Lookup, Rulebook } from "../config/rulebook.js";

/** Finds a look-up by its full name, `upstream.name`. */
export function findLookup(name: string, rulebook: Rulebook): { adapter: Adapter; lookup: Lookup } | undefined {
  const dot = name.lastIndexOf(".");
  const adapter = rulebook.adapters.get(name.slice(0, dot));
  const lookup = adapter?.lookups.get(name.slice(dot + 1));
  return adapter && lookup && { adapter, lookup };
}

/** The tool, as `upstream.tool`, that answers a look-up; undefined if it reads a database or an API. */
export function toolBehind(name: string, rulebook: Rulebook): string | undefined {
  const found = findLookup(name, rulebook);
  return found?.lookup.source.kind === "tool" ? `${found.adapter.upstream}.${found.lookup.source.tool}` : undefined;
}
