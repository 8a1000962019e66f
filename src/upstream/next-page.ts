import { isObject, type Json, type JsonObject } from "../base/json.js";
import { jsonOrText } from "./result.js";

// Field names are compared in lower case, without punctuation: `has_more`, `hasMore` and `HasMore` are one.
const MORE_IF_TRUE =
  /^(?:has(?:more|next)(?:pages?|results|items|records|data)?|more(?:results|records|items\w*|data)?(?:available)?|incompleteresults|(?:is|results?)?truncated|nextpage)$/;
const MORE_IF_FALSE = /^(?:is(?:last|lastpage)|lastpage|endofstream)$/;
const CURSOR =
  /^(?:(?:odata)?next(?:page|records)?(?:cursor|token|link|url|uri|marker|offset|key|start)|x?nextpage|next(?:continuationtoken|pagenumber|batch)|(?:continuation|pagination)token|lastevaluatedkey)$/;
/** Records have fields of these names too, so they count only in the envelope of a list. */
const VAGUE_CURSOR = /^(?:next|(?:end|after)?cursor|after|marker|continue|continuation|bookmark|scrollid|pagetoken)$/;
const VAGUE_MORE_IF_FALSE = /^(?:done|last)$/;
const TOTAL = /^(?:total(?:count|size|results|items|records|elements|entries|hits|rows)|(?:odata)?count)$/;
const PAGE_SIZE = /^(?:limit|perpage|pagesize|maxresults|offset|startat|skip|page)$/;
/** Where APIs keep what they say about the list beside it. */
const PAGING = /^(?:(?:response)?meta(?:data)?|pag(?:e|es|ing|ination|einfo)|links?|cursors?|info|nextpage)$/;

const MAX_DEPTH = 12;

type Field = { path: string; name: string; value: Json };

/**
 * The path of a field which says that a list in `answer` goes on. Lists that lie apart from `selected` are left out.
 * Where pages are followed only a flag counts, since some APIs give a cursor with the last page too.
 */
export function nextPageMark(answer: Json, selected: Json, followsPages: boolean): string | undefined {
  const whole = unwrapped(answer);
  const toSelected = pathTo(selected, whole, MAX_DEPTH);

  function search(node: Json, path: string, depth: number, isSelected: boolean): string | undefined {
    if (!isObject(node) || depth > MAX_DEPTH) return undefined;
    const fields = withPaging(node, path, 2);
    const mark = flagIn(fields, true) ?? (followsPages ? undefined : hintIn(node, fields));
    if (mark) return mark.path;
    const inside = isSelected || node === selected;
    for (const [key, child] of Object.entries(node)) {
      if (!isObject(child) || PAGING.test(plain(key))) continue;
      if (!inside && !toSelected?.includes(child) && listsIn(child).length > 0) continue;
      const found = search(child, `${path}.${key}`, depth + 1, inside);
      if (found) return found;
    }
    return undefined;
  }
  return search(whole, "result", 0, toSelected === undefined);
}

/** FastMCP wraps what a tool returns in `result`, be it JSON text. */
function unwrapped(answer: Json): Json {
  const isWrappedText = isObject(answer) && typeof answer.result === "string" && Object.keys(answer).length === 1;
  return isWrappedText ? { result: jsonOrText(answer.result as string) } : answer;
}

/** The objects that lead to `target`, if it is a part of `node` and not something computed from it. */
function pathTo(target: Json, node: Json, depthLeft: number): Json[] | undefined {
  if (typeof node !== "object" || node === null) return undefined;
  if (node === target) return [node];
  if (!isObject(node) || depthLeft === 0) return undefined;
  for (const child of Object.values(node)) {
    const rest = pathTo(target, child, depthLeft - 1);
    if (rest) return [node, ...rest];
  }
  return undefined;
}

function withPaging(node: JsonObject, path: string, depthLeft: number): Field[] {
  return Object.entries(node).flatMap(([key, value]) => {
    const field = { path: `${path}.${key}`, name: plain(key), value };
    if (field.name === "total" && isObject(value)) return [{ ...field, value: value.value ?? null }];
    if (depthLeft === 0 || !PAGING.test(field.name)) return [field];
    if (isObject(value)) return [field, ...withPaging(value, field.path, depthLeft - 1)];
    const linksNext = Array.isArray(value) && value.some((to) => isObject(to) && (to.rel ?? to.relation) === "next");
    return [linksNext ? { ...field, name: "nextlink" } : field];
  });
}

/** A flag which says that there is more or, if `more` is false, that there is not. */
function flagIn(fields: Field[], more: boolean): Field | undefined {
  return fields.find(({ name, value }) => {
    const flag = value === "true" || value === "false" ? value === "true" : value;
    return (flag === more && MORE_IF_TRUE.test(name)) || (flag === !more && MORE_IF_FALSE.test(name));
  });
}

function hintIn(node: JsonObject, fields: Field[]): Field | undefined {
  // These two are about the search or the text, and can be false on any page.
  const flags = fields.filter(({ name }) => name !== "incompleteresults" && name !== "truncated");
  if (flagIn(flags, false)) return undefined;
  const cursor = fields.find(({ name, value }) => CURSOR.test(name) && isSet(value));
  const lists = listsIn(node);
  if (cursor || lists.length === 0 || "id" in node) return cursor;
  return (
    fields.find(({ name, value }) => VAGUE_CURSOR.test(name) && isSet(value)) ??
    // Airtable's cursor. A number says where this page began.
    fields.find(({ name, value }) => name === "offset" && typeof value === "string" && /\D/.test(value)) ??
    (numberIn(fields, /^total/) &&
      fields.find(({ name, value }) => value === false && VAGUE_MORE_IF_FALSE.test(name))) ??
    shortfall(fields, Math.max(...lists.map((list) => list.length)))
  );
}

/** A count of pages or of items that this page does not reach. */
function shortfall(fields: Field[], items: number): Field | undefined {
  const pages = numberIn(fields, /^(?:totalpages|pagecount|lastpage|numpages|nbpages|pages)$/);
  const page = numberIn(fields, /^(?:page|currentpage|pagenumber)$/);
  if (pages && Number(pages.value) > Math.max(1, Number(page?.value ?? 1))) return pages;
  // A bare `total` may be a price.
  const isPaged = fields.some(({ name }) => PAGE_SIZE.test(name) || PAGING.test(name) || name === "hits");
  const total = numberIn(fields, TOTAL) ?? (isPaged ? numberIn(fields, /^total$/) : undefined);
  return total && Number(total.value) > items ? total : undefined;
}

function numberIn(fields: Field[], names: RegExp): Field | undefined {
  return fields.find(({ name, value }) => Number.isInteger(value) && names.test(name));
}

/** HAL keeps its lists in `_embedded`. */
function listsIn(node: JsonObject): Json[][] {
  const fields = Object.entries(isObject(node._embedded) ? node._embedded : node);
  return fields.flatMap(([key, value]) => (Array.isArray(value) && plain(key) !== "links" ? [value] : []));
}

function isSet(value: Json): boolean {
  return isObject(value) ? Object.values(value).some(Boolean) : Boolean(value) && value !== "0" && value !== -1;
}

function plain(key: string): string {
  return key.toLowerCase().replaceAll(/[^a-z]/g, "");
}
