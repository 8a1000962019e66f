import { isObject, type Json } from "../base/json.js";
import { jsonInProse } from "../base/json-in-text.js";
import type { Evaluated, Template } from "../expr/types.js";
import { usageOf } from "../expr/usage.js";
import type { Evidence } from "../model/evidence.js";
import type { Scope } from "./scope.js";

const FAILURE_FIELDS = ["error", "errors", "message", "detail"];

/** What a lookup gave, in the shape that the check needs, where it can be read so. */
export function shapedFor({ check, names }: Scope, read: Json): Json {
  const wantsData = (): boolean =>
    check.adds !== undefined ||
    fieldsOf(check.expect).length > 0 ||
    (!check.expect && check.require !== undefined && usageOf("after", [check.require], names).structured);
  const value = typeof read === "string" && wantsData() ? (jsonInProse(read) ?? read) : read;
  // Where each item is a block, a list of one looks like the item alone.
  const isLoneItem = isObject(value) && fieldsOf(check.adds).some((name) => Object.hasOwn(value, name));
  return isLoneItem ? [value] : value;
}

/** An answer of another kind than the record says nothing of the record, so it must not count as a different one. */
export function understood({ check, names }: Scope, { record, before, expected }: Evidence, after: Json): Evaluated {
  const wanted = check.expect && isObject(expected) ? Object.keys(expected) : [];
  const known = [...wanted, ...(isObject(before) ? Object.keys(before) : [])];
  const unreadable = (what: string): Evaluated => ({ error: `${record ?? "the read"} gave ${what}, not the record` });
  if (after === null) return { value: after };
  if (isObject(after)) {
    const fields = Object.keys(after);
    const isFailure =
      known.length > 0 &&
      fields.some((name) => FAILURE_FIELDS.includes(name)) &&
      !fields.some((name) => known.includes(name));
    return isFailure ? unreadable("a message") : { value: after };
  }
  // A `require` that takes the record whole may be about a value that has no fixed shape.
  const keepsShape = !check.expect && (!check.require || usageOf("after", [check.require], names).structured);
  if (wanted.length > 0 || (keepsShape && isObject(before)))
    return unreadable(Array.isArray(after) ? "a list" : typeof after === "string" ? "text" : "a single value");
  const wasList = (keepsShape && Array.isArray(before)) || (check.expect !== undefined && Array.isArray(expected));
  return wasList && typeof after === "string" ? unreadable("text") : { value: after };
}

function fieldsOf(template: Template | undefined): string[] {
  return template?.shape.kind === "map" ? template.shape.entries.map(([name]) => name) : [];
}
