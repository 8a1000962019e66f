import type { Json } from "../base/json.js";
import type { Lookup } from "../config/rulebook.js";
import { condition, evaluate } from "../expr/evaluate.js";
import type { Context, Evaluated, Names } from "../expr/types.js";
import { nextPageMark } from "./next-page.js";

/** `next` is the cursor of the following page, if there is one. */
export type Page = { selected: Json; next: Json | undefined };

/**
 * What one answer contributes to a lookup. `readings` are the values that the answer can be read as, the likeliest
 * first. `linked` says that a header named a next page.
 */
export function readPage(
  lookup: Lookup,
  names: Names,
  context: Context,
  readings: Json[],
  linked: boolean,
): Evaluated<Page> {
  const { select } = lookup;
  const contexts = readings.map((result) => {
    const paging = select?.mentions.has("has_more") && { has_more: linked || !!nextPageMark(result, result, false) };
    return { ...context, vars: { ...paging, ...context.vars, result } };
  });
  const fitting =
    select && contexts.length > 1 ? contexts.find((each) => "value" in evaluate(select, names, each)) : undefined;
  return pageOf(lookup, names, fitting ?? contexts[0] ?? context, linked);
}

function pageOf(lookup: Lookup, names: Names, context: Context, linked: boolean): Evaluated<Page> {
  const { select, pages, truncated } = lookup;
  const result = context.vars.result ?? null;
  const cutOff = truncated ? condition(truncated, names, context) : { value: false };
  if ("error" in cutOff) return cutOff;
  if (cutOff.value) return { error: "its answer was cut off (`truncated` holds)" };

  const selected = select ? evaluate(select, names, context) : { value: result };
  if ("error" in selected) return selected;
  if (pages && !Array.isArray(selected.value)) return { error: "with `pages`, `select` must give a list" };

  const cursor = pages ? evaluate(pages.next, names, context) : { value: null };
  if ("error" in cursor) return cursor;
  const next = cursor.value === null || cursor.value === "" || cursor.value === false ? undefined : cursor.value;
  if (next === undefined && !truncated) {
    const mark = linked ? "its Link header" : nextPageMark(result, selected.value, pages !== undefined);
    if (mark) {
      return {
        error: `its answer says that there is more (${mark}); follow it with \`pages\`, or say when it is cut off with \`truncated\``,
      };
    }
  }
  return { value: { selected: selected.value, next } };
}
