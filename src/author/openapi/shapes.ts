import type { SchemaView } from "../../expr/schema.js";
import { singular, typesOf, wordsOf } from "../init/tool.js";

/** A value in an answer or a body, and the field that wraps it, if one does. */
export type Located = { wrapper: string | undefined; view: SchemaView };

const RECORD_WRAPPER = /^(?:data|result|item|record|resource|response)$/;
const LIST_WRAPPER = /^(?:data|results?|items|records|resources|values?|entries|content|list|rows|elements)$/;
const ID_FIELDS = ["id", "uid", "uuid", "sid", "gid"];
const NAME_FIELDS = ["name", "slug", "username", "login", "key", "code"];

/** `FriendlyName` and `friendly_name` are one name. */
export const plain = (name: string): string => wordsOf(name).join("");

export const fieldLike = (view: SchemaView, name: string): string | undefined =>
  view.fieldNames.includes(name) ? name : view.fieldNames.find((each) => plain(each) === plain(name));

export const isList = (view: SchemaView | undefined): boolean => typesOf(view).includes("array");
export const isMap = (view: SchemaView | undefined): boolean =>
  typesOf(view).includes("object") || (view?.fieldNames.length ?? 0) > 0;
export const isScalar = (view: SchemaView | undefined): boolean =>
  !isList(view) && !isMap(view) && (view?.parts.some((part) => "type" in part || "enum" in part) ?? false);

/** The record in `{"data": {…}}` or `{"ticket": {…}}`, or else the value itself. */
export function recordIn(view: SchemaView, noun: readonly string[]): Located {
  const wrappers = view.fieldNames.filter(
    (name) => (RECORD_WRAPPER.test(name) || isNamedFor(name, noun)) && (view.field(name)?.fieldNames.length ?? 0) > 0,
  );
  const isRecord = ["id", "name"].some((name) => fieldLike(view, name));
  const wrapper = wrappers.length === 1 && !isRecord ? wrappers[0] : undefined;
  return { wrapper, view: (wrapper !== undefined && view.field(wrapper)) || view };
}

/** The items of a list that may be wrapped. */
export function itemsIn(view: SchemaView, noun: readonly string[]): Located | undefined {
  if (isList(view)) return { wrapper: undefined, view: view.item() };
  const [wrapper, other] = view.fieldNames.filter(
    (name) => (LIST_WRAPPER.test(name) || isNamedFor(name, noun)) && isList(view.field(name)),
  );
  const list = wrapper !== undefined && other === undefined && !fieldLike(view, "id") && view.field(wrapper);
  return list ? { wrapper, view: list.item() } : undefined;
}

function isNamedFor(field: string, noun: readonly string[]): boolean {
  return singular(wordsOf(field).at(-1) ?? "") === noun.at(-1);
}

/** The field that tells a list's items apart. */
export function identityOf(item: SchemaView): string | undefined {
  return firstOf(item, [...ID_FIELDS, ...NAME_FIELDS]);
}

/** The fields by which a caller may name an item. */
export function namesOf(item: SchemaView, noun: readonly string[]): string[] {
  return [...ID_FIELDS, ...NAME_FIELDS, noun.join("")].flatMap((name) => firstOf(item, [name]) ?? []);
}

/** The record's field that goes into a path variable, such as `number` for `{issue_number}`. */
export function keyFor(
  variable: { name: string; description: string; takesText: boolean },
  record: SchemaView,
  noun: readonly string[],
): { field: string; isGuess: boolean } | undefined {
  const last = wordsOf(variable.name).at(-1) ?? "";
  const namesake = firstOf(record, last === "index" ? ["number", variable.name] : [variable.name, last]);
  if (namesake !== undefined) return { field: namesake, isGuess: false };

  const said = wordsOf(`${variable.name} ${variable.description}`);
  const byId = firstOf(record, [...ID_FIELDS, `${noun.join("")}id`]);
  const saysId = !variable.takesText || said.some((word) => ID_FIELDS.includes(word));
  const saysName = said.some((word) => word.endsWith("name"));
  const hasTextId = byId !== undefined && typesOf(record.field(byId)).includes("string");
  const isId = saysId || (hasTextId && !saysName);
  const field = isId ? byId : firstOf(record, NAME_FIELDS);
  return field === undefined ? undefined : { field, isGuess: !isId && !saysName };
}

function firstOf(view: SchemaView, names: readonly string[]): string | undefined {
  return names.map((name) => fieldLike(view, name)).find((name) => name !== undefined && isScalar(view.field(name)));
}
