import { isObject, type Json, type JsonObject } from "../base/json.js";

// A parse tree is JSON. A node is `{ Type: fields }`, or its fields alone where only one type can stand.

export const fieldsOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
export const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);
export const textOf = (value: Json | undefined): string => (typeof value === "string" ? value : "");

/** The fields of `value` if it is a node of this type. */
export function nodeOf(value: Json | undefined, type: string): JsonObject | undefined {
  const fields = fieldsOf(value)[type];
  return isObject(fields) ? fields : undefined;
}

export function nodesOf(list: Json | undefined, type: string): JsonObject[] {
  return listOf(list)
    .map((item) => nodeOf(item, type))
    .filter((node) => node !== undefined);
}

/** The parts of a dotted name. A star is "*", and a subscript is "". */
export function partsOf(list: Json | undefined): string[] {
  return listOf(list).map((part) => (nodeOf(part, "A_Star") ? "*" : textOf(nodeOf(part, "String")?.sval)));
}

/** Every object in a tree, with the type or field name that it stands under. It does not recurse: trees can be deep. */
export function* walk(tree: Json | undefined): Generator<[key: string, fields: JsonObject]> {
  const pending: [string, Json | undefined][] = [["", tree]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [key, value] = next;
    if (Array.isArray(value)) for (const item of value.toReversed()) pending.push([key, item]);
    if (!isObject(value)) continue;
    yield [key, value];
    for (const entry of Object.entries(value).reverse()) if (typeof entry[1] === "object") pending.push(entry);
  }
}

export function someNode(tree: Json | undefined, test: (key: string, fields: JsonObject) => boolean): boolean {
  for (const [key, fields] of walk(tree)) if (test(key, fields)) return true;
  return false;
}

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}
