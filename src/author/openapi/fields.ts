import type { Json, JsonObject } from "../../base/json.js";
import type { SchemaView } from "../../expr/schema.js";
import { member } from "../init/spelling.js";
import { typesOf, wordsOf } from "../init/tool.js";
import { fieldLike, isList, isMap, isScalar, plain } from "./shapes.js";
import { type Sent, template, type Write } from "./write.js";

const MAX_DEPTH = 3;

/** Sent to say which version is being replaced, so the stored one is another. */
export const VERSION_FIELD =
  /^(?:sha|etag|rev|(?:lock|resource|row)?version|revision|(?:last)?(?:updated|modified)(?:at|on)?)$/;
/** Systems mask these, or never show them again. */
const SECRET_WORD = /^(?:password|passphrase|secret|token|credentials?|authorization)$/;

/** `expect` or `adds` for the fields of the body that the record shows in the same form. */
export function expectedOf({ sent }: Write, record: SchemaView): JsonObject {
  return pairFields(sent, record, 1);
}

function pairFields(sent: Sent, record: SchemaView, depth: number): JsonObject {
  const { view, at } = sent;
  return Object.fromEntries(
    view.fieldNames.flatMap((name): [string, Json][] => {
      const stored = storedName(name, sent, record);
      const [from, to] = [view.field(name), stored === undefined ? undefined : record.field(stored)];
      if (stored === undefined || !from || !to) return [];
      if (isSameForm(from, to)) return [[stored, template(member(at, name))]];
      if (depth === MAX_DEPTH || !isMap(from) || !isMap(to)) return [];
      if (from.fieldNames.length === 0) return [[stored, template(member(at, name))]];
      const inner = pairFields({ view: from, at: member(at, name), noun: [] }, to, depth + 1);
      return Object.keys(inner).length > 0 ? [[stored, inner]] : [];
    }),
  );
}

/** The record's field that shows this one of the body. */
export function storedName(name: string, { view, noun }: Sent, record: SchemaView): string | undefined {
  const isHidden = view.field(name)?.parts.some((part) => part.writeOnly === true || part.readOnly === true);
  if (isHidden || VERSION_FIELD.test(plain(name)) || wordsOf(name).some((word) => SECRET_WORD.test(word)))
    return undefined;
  // The `new_branch_name` of a branch is its `name`.
  const short = wordsOf(name)
    .filter((word, at) => !(at === 0 && word === "new") && word !== noun.at(-1))
    .join("_");
  return (
    fieldLike(record, name) ?? (fieldLike(view, short) || /^id$/.test(short) ? undefined : fieldLike(record, short))
  );
}

/** Both are plain values, or lists of them. A form may take "" in place of either, and an id may be expandable. */
export function isSameForm(sent: SchemaView, stored: SchemaView): boolean {
  if (isList(sent) || isList(stored))
    return isList(sent) && isList(stored) && isScalar(sent.item()) && isScalar(stored.item());
  const isFlag = (view: SchemaView): boolean => typesOf(view).includes("boolean");
  return isScalar(sent) && isScalar(stored) && isFlag(sent) === isFlag(stored);
}

/** For a record whose shape the file does not give: it is taken to show what was sent. */
export const isUndescribed = (view: SchemaView): boolean =>
  view.fieldNames.length === 0 && !isList(view) && !isScalar(view);
