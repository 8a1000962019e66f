import type { JsonObject } from "../../base/json.js";
import { member } from "../init/spelling.js";
import { expectedOf, isUndescribed, storedName } from "./fields.js";
import type { Reader } from "./lookups.js";
import { VARIABLE } from "./routes.js";
import { isList, isScalar } from "./shapes.js";
import { undoBy, undoUpdate } from "./undo.js";
import { type Draft, keyIn, template, type Write } from "./write.js";

// Writes to a path that a GET reads.

/** The record has the fields that were sent. */
export function updated(write: Write, reader: Reader): Draft | undefined {
  const { operation, sent, keys } = write;
  const isUnknown = isUndescribed(reader.view) && "200" in reader.operation.responses;
  // Either the PATCH changes the items that its query picks, or the file is wrong to call the record a list.
  const isListed = operation.method === "PATCH" && isList(reader.view);
  const isGuessed = isUnknown || isListed;
  const record = isUnknown ? sent.view : isListed ? reader.view.item() : reader.view;
  const expect = expectedOf(write, record);
  if (Object.keys(expect).length === 0) return undefined;
  const renaming = renamingOf(write, { ...reader, view: record });
  const read = reader.call(renaming?.keys ?? keys);
  const coversAll =
    sent.view.fieldNames.every((name) => typeof expect[storedName(name, sent, record) ?? ""] === "string") &&
    operation.parameters.every((each) => each.in === "path");
  return {
    checks: [{ read, guess: isGuessed ? "fields" : "values", expect }, ...cameToExist(write, reader.call(keys))],
    // An idempotent write is verified even if it met its checks beforehand, so they have to cover all of it.
    idempotent: operation.method === "PUT" && coversAll && !renaming && !isGuessed,
    undo: isListed ? [] : undoUpdate(write, record, renaming?.field),
  };
}

/** A write that may create its record shows that much, even if the record hides the fields that were sent. */
export function cameToExist({ operation, sent }: Write, read: string, when?: string): JsonObject[] {
  const mayCreate = operation.method !== "PATCH" && "201" in operation.responses && sent.view.fieldNames.length > 0;
  const isNew = [when, `${read} == null`].filter(Boolean).join(" && ");
  return mayCreate ? [{ when: isNew, read, require: "after != null" }] : [];
}

/** A record whose name is in its path moves when it is renamed. */
function renamingOf({ route, sent, keys }: Write, reader: Reader): { field: string; keys: string[] } | undefined {
  const key = route.at(-1) === VARIABLE ? keyIn(reader.view, reader.operation) : undefined;
  if (!key || /id$/i.test(key.field)) return undefined;
  const name = sent.view.fieldNames.find((each) => storedName(each, sent, reader.view) === key.field);
  if (name === undefined) return undefined;
  const [outer, wanted] = [keys.slice(0, -1), member(sent.at, name)];
  const exists = `default(${wanted}, "") != "" && ${reader.call([...outer, wanted])} != null`;
  return { field: key.field, keys: [...outer, `${exists} ? ${wanted} : ${keys.at(-1)}`] };
}

/** The path exists now, as when a GET answers 204 for a member and 404 for anyone else. */
export function established(write: Write, reader: Reader): Draft | undefined {
  const { operation, route, keys, routes } = write;
  const isYesOrNo = isUndescribed(reader.view) && "204" in reader.operation.responses;
  if (operation.method === "PATCH" || isList(reader.view) || isScalar(reader.view)) return undefined;
  if (operation.method === "POST" && !isYesOrNo) return undefined;
  const form: JsonObject = isYesOrNo ? { expect: { status: 204 } } : { require: "after != null" };
  return {
    checks: [{ read: reader.call(keys), ...form }],
    idempotent:
      operation.method === "PUT" && isYesOrNo && !operation.body && operation.parameters.length === keys.length,
    undo: undoBy(routes.find("DELETE", route), keys, "before == null"),
  };
}

/** The record is gone, or the list is empty. */
export function deleted(write: Write, reader: Reader): Draft | undefined {
  const { operation, route, keys, lookups, routes } = write;
  const list = route.at(-1) === VARIABLE ? undefined : lookups.list(route, operation);
  if (!list) {
    const isYesOrNo = isUndescribed(reader.view) && "204" in reader.operation.responses;
    const inverse = isYesOrNo ? routes.find("PUT", route) : undefined;
    return {
      checks: [{ read: reader.call(keys), gone: true, ...(!isYesOrNo && { guess: "values" }) }],
      undo: undoBy(inverse?.body ? undefined : inverse, keys),
    };
  }
  const takesAll = !operation.body && operation.parameters.every((each) => each.in !== "query");
  return takesAll ? { checks: [{ read: list.call(keys), expect: [] }] } : undefined;
}

/** The body is the new value as a whole: a list of plain values, or one of them. */
export function replaced({ operation, sent, keys }: Write, reader: Reader): Draft | undefined {
  const isPlain = (view: Reader["view"]): boolean => isScalar(isList(view) ? view.item() : view);
  if (operation.method !== "PUT" || !isPlain(sent.view) || !isPlain(reader.view)) return undefined;
  if (isList(sent.view) !== isList(reader.view)) return undefined;
  return {
    checks: [{ read: reader.call(keys), expect: template(sent.at), ...(isList(sent.view) && { unordered: true }) }],
  };
}
