import type { Problem } from "../../base/problem.js";
import { matches } from "../../config/pattern.js";
import type { Pattern } from "../../config/rulebook.js";
import { type CatalogTool, CHECK_NAMES } from "../../policy/catalog.js";
import { describeUnknownTool, reaches } from "../../policy/unknown-tools.js";
import type { Typing } from "./typing.js";

export function toolsNamed(patterns: readonly Pattern[], { tools }: Typing): CatalogTool[] {
  return [...tools.values()].filter(({ id }) => patterns.some(({ text }) => matches(text, id)));
}

/** Whether a pattern could be about an upstream whose tools are not known. */
export function reachesUnlisted({ text }: Pattern, { unlisted }: Typing): boolean {
  return unlisted.some((upstream) => reaches(text, upstream));
}

/** The patterns that name no tool. */
export function unknownTools(patterns: readonly Pattern[], typing: Typing): Problem[] {
  const [tools, upstreams] = [[...typing.tools.values()], [...typing.rulebook.adapters.keys()]];
  return patterns
    .filter(({ text }) => !CHECK_NAMES.includes(text))
    .filter((pattern) => !reachesUnlisted(pattern, typing) && toolsNamed([pattern], typing).length === 0)
    .map(({ text, at }) => ({ severity: "error", ...describeUnknownTool(text, tools, upstreams), at }));
}
