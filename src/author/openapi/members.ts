import type { JsonObject } from "../../base/json.js";
import { member, quoted } from "../init/spelling.js";
import { expectedOf } from "./fields.js";
import type { ListReader } from "./lookups.js";
import { VARIABLE } from "./routes.js";
import { isList, isScalar, namesOf } from "./shapes.js";
import { undoBy, undoUpdate } from "./undo.js";
import { cameToExist } from "./updates.js";
import { type Draft, keyIn, template, type Write } from "./write.js";

// Writes to items that can be read only through their list.

/** The path names one item of its parent's list, as in `PUT /topics/{topic}`. */
export function listedItem(write: Write): Draft | undefined {
  const { operation, route, keys, lookups, routes } = write;
  const list = route.at(-1) === VARIABLE ? lookups.list(route.slice(0, -1), operation) : undefined;
  const key = list && keyIn(list.view, operation);
  const name = keys.at(-1);
  if (!list || name === undefined || !(key || isScalar(list.view))) return undefined;
  const expect = expectedOf(write, list.view);
  const hasFields = Object.keys(expect).length > 0;
  if (operation.method !== "DELETE" && operation.method !== "PUT" && !hasFields) return undefined;
  // Such a write may rename the item, which could then not be found.
  if (key && key.field in expect && !/id$/i.test(key.field)) return undefined;
  const fields = key?.isGuess ? namesOf(list.view, write.noun) : key ? [key.field] : [];
  const found = { ...wholeOnly(list, keys), read: `item_in(${list.call(keys)}, ${quoted(fields)}, ${name})` };
  if (operation.method === "DELETE") return { checks: [{ ...found, gone: true }] };
  if (hasFields) {
    const checks = [{ ...found, guess: "values", expect }, ...cameToExist(write, found.read, list.isWhole(keys))];
    return { checks, undo: undoUpdate(write, list.view, undefined) };
  }
  return {
    checks: [{ ...found, require: "after != null" }],
    undo: undoBy(routes.find("DELETE", route), keys, "before == null"),
  };
}

/** The body lists the items by name or id, as in `POST /labels` with `{"labels": ["bug"]}`. */
export function namedItems({ operation, route, keys, noun, sent, lookups }: Write): Draft | undefined {
  const list = lookups.list(route, operation);
  const [field, other] = sent.view.fieldNames;
  const names = field === undefined ? sent.view : sent.view.field(field);
  if (!list || other !== undefined || !names || !isList(names) || names.item().fieldNames.length > 0) return undefined;
  const fields = namesOf(list.view, noun);
  if (operation.method === "PATCH" || (fields.length === 0 && !isScalar(list.view))) return undefined;
  const given = field === undefined ? sent.at : member(sent.at, field);
  const whole = wholeOnly(list, keys);
  const each = {
    ...whole,
    for_each: `default(${given}, [])`,
    read: `item_in(${list.call(keys)}, ${quoted(fields)}, item)`,
  };
  if (operation.method === "DELETE") return { checks: [{ ...each, gone: true }] };
  const present = { ...each, require: "after != null" };
  if (operation.method === "POST") return { checks: [present] };
  if (isScalar(list.view))
    return { checks: [{ ...whole, read: list.call(keys), expect: template(given), unordered: true }] };
  const noOthers = { ...whole, read: list.call(keys), require: `size(after) <= size(default(${given}, []))` };
  return { checks: [noOthers, present] };
}

function wholeOnly(list: ListReader, keys: readonly string[]): JsonObject {
  const when = list.isWhole(keys);
  return when === undefined ? {} : { when };
}
