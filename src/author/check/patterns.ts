import { didYouMean } from "../../base/nearest.js";
import type { Problem } from "../../base/problem.js";
import { matches } from "../../config/pattern.js";
import type { Pattern } from "../../config/rulebook.js";
import { type CatalogTool, CHECK_NAMES } from "../../policy/catalog.js";
import { nearestOrAll } from "./hints.js";
import type { Typing } from "./typing.js";

export function toolsNamed(patterns: readonly Pattern[], { tools }: Typing): CatalogTool[] {
  return [...tools.values()].filter(({ id }) => patterns.some(({ text }) => matches(text, id)));
}

/** Whether a pattern could be about an upstream whose tools are not known. */
export function reachesUnlisted({ text }: Pattern, { unlisted }: Typing): boolean {
  const [fixed = ""] = text.split("*");
  return unlisted.some(
    (upstream) => fixed.startsWith(`${upstream}.`) || (fixed !== text && upstream.startsWith(fixed)),
  );
}

/** The patterns that name no tool. */
export function unknownTools(patterns: readonly Pattern[], typing: Typing): Problem[] {
  return patterns
    .filter(({ text }) => !CHECK_NAMES.includes(text))
    .filter((pattern) => !reachesUnlisted(pattern, typing) && toolsNamed([pattern], typing).length === 0)
    .map(({ text, at }) => ({ severity: "error", ...complaint(text, typing), at }));
}

function complaint(text: string, { tools, rulebook }: Typing): { message: string; hint: string } {
  const [upstream = "", name = ""] = text.split(/\.(.*)/);
  const all = [...tools.values()];
  const renamed = all.find((tool) => tool.exposedAs === name || tool.name === name);
  const exact = renamed && `did you mean "${renamed.id}"?`;
  if (!upstream.includes("*") && !rulebook.adapters.has(upstream)) {
    const upstreams = [...rulebook.adapters.keys()];
    const hint = exact ?? didYouMean(upstream, upstreams) ?? `the upstreams are ${upstreams.join(", ")}`;
    return { message: `there is no upstream "${upstream}"`, hint };
  }
  const own = all.filter((tool) => matches(upstream, tool.upstream)).map((tool) => tool.name);
  const starred = name.endsWith("*") ? own.map((each) => each.replace(/(?<=[_-]).*/, "*")) : own;
  return {
    message: text.includes("*") ? `no tool matches ${text}` : `${upstream} has no tool "${name}"`,
    hint: exact ?? didYouMean(name, starred) ?? nearestOrAll(name, own),
  };
}
