import type { Problem } from "../../base/problem.js";
import { matches } from "../../config/pattern.js";
import type { Rulebook } from "../../config/rulebook.js";
import type { Settings } from "../../config/settings.js";
import { buildCatalog, catalogTool } from "../../policy/catalog.js";
import type { Listings } from "../listings.js";
import { checkAdapter } from "./adapters.js";
import { type Abilities, abilitiesOf, checkPeople } from "./people.js";
import { checkPolicy } from "./policies.js";
import { Typing } from "./typing.js";
import { coverOf, weakWrites, type WriteCover } from "./writes.js";

export interface CheckReport {
  problems: Problem[];
  /** Where each upstream's tools came from. */
  upstreams: { name: string; tools: number; from: "live" | "lock" | "built in" | "none" }[];
  identities: Abilities[];
  /** Of the writes that some policy allows. */
  writes: WriteCover[];
}

/** Everything that can be checked in a rulebook that loads, given its upstreams' tools. Does no I/O. */
export function check(
  settings: Settings,
  rulebook: Rulebook,
  { listings, problems: unreached }: Listings,
): CheckReport {
  const unlisted = [...rulebook.adapters.keys()].filter((name) => !listings.some((listing) => listing.name === name));
  const catalog = buildCatalog(rulebook, [...listings, ...unlisted.map((name) => ({ name, prefix: "", tools: [] }))]);
  // The catalog withholds a tool that has drifted or clashes. It still exists, so rules may name it.
  const tools = listings.flatMap(({ name, prefix, tools: definitions }) => {
    const adapter = rulebook.adapters.get(name);
    return adapter ? definitions.map((definition) => catalogTool(adapter, definition, prefix)) : [];
  });
  const typing = new Typing(rulebook, new Map(tools.map((tool) => [tool.id, tool])), unlisted);
  const allowing = rulebook.policies.flatMap(({ allow }) => allow);
  const allowed = tools.flatMap((tool) => {
    const pattern = allowing.find(({ text }) => matches(text, tool.id));
    return pattern ? [{ tool, at: pattern.at }] : [];
  });
  const identities = abilitiesOf(settings, rulebook, catalog);
  const problems = [
    ...unreached,
    ...catalog.problems,
    ...catalog.drifted.map(({ tool }): Problem => ({
      severity: allowed.some((each) => each.tool.id === tool) ? "error" : "warning",
      message: `${tool} is not as readback.lock has it, so it is withheld`,
      hint: "review the change, then run `readback pin`",
    })),
    ...[...rulebook.adapters.values()].flatMap((adapter) =>
      checkAdapter(adapter, typing, "openapi" in (settings.upstreams.get(adapter.upstream) ?? {})),
    ),
    ...rulebook.policies.flatMap((policy) => checkPolicy(policy, typing)),
    ...allowed.flatMap(({ tool, at }) => weakWrites(tool, at)),
    ...checkPeople(settings, rulebook, identities),
    ...typing.problems,
  ];
  return {
    problems: inOrder(problems),
    upstreams: listings.map(({ name, tools: { length }, from }) => ({ name, tools: length, from })),
    identities,
    writes: allowed.flatMap(({ tool }) => coverOf(tool)),
  };
}

/** A YAML anchor, or an adapter that serves two upstreams, gives one mistake several times. */
function inOrder(problems: Problem[]): Problem[] {
  const distinct = new Map(problems.map((problem) => [JSON.stringify([problem.message, problem.at]), problem]));
  return [...distinct.values()].sort(
    ({ at: a }, { at: b }) =>
      (a?.file ?? "").localeCompare(b?.file ?? "") ||
      (a?.line ?? 0) - (b?.line ?? 0) ||
      (a?.column ?? 0) - (b?.column ?? 0),
  );
}
