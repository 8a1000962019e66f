import { canonical, type Json } from "../base/json.js";
import type { Postcondition } from "../model/evidence.js";
import { type Difference, differences, type Leniency, matches } from "./compare.js";
import { valueAt } from "./paths.js";

export type ItemPostcondition = Extract<Postcondition, { kind: "item" }>;

/** A null list is empty. Undefined for what is no list. */
export function itemsOf(list: Json | undefined): Json[] | undefined {
  return Array.isArray(list) ? list : (list ?? null) === null ? [] : undefined;
}

/** An id as text, so that 17 and "17" are one. */
export function idText(id: Json): string {
  return typeof id === "string" ? id : canonical(id);
}

export function idOf(item: Json, key: string): string | undefined {
  const id = valueAt(item, key) ?? null;
  return id === null ? undefined : idText(id);
}

export interface ListChange {
  added: Json[];
  removed: Json[];
  /** Of the items that stayed, with paths from the item. */
  edited: (Difference & { id: string })[];
}

/** Items are paired by their key; those without one by their whole value, so that twins are counted. */
export function listChange(before: readonly Json[], after: readonly Json[], key: string): ListChange {
  const identity = (item: Json): string => canonical(idOf(item, key) ?? [item]);
  const unpaired = new Map<string, Json[]>();
  for (const item of before) {
    const twins = unpaired.get(identity(item));
    if (twins) twins.push(item);
    else unpaired.set(identity(item), [item]);
  }
  const change: ListChange = { added: [], removed: [], edited: [] };
  for (const item of after) {
    const old = unpaired.get(identity(item))?.shift();
    if (old === undefined) change.added.push(item);
    else change.edited.push(...differences(old, item).map((edit) => ({ ...edit, id: idOf(item, key) ?? "" })));
  }
  return { ...change, removed: [...unpaired.values()].flat() };
}

export function isItem({ key, value }: ItemPostcondition, item: Json, leniency?: Leniency): boolean {
  return key === null ? matches(value, item, leniency) : idOf(item, key) === idText(value);
}

export function findItem(lasting: ItemPostcondition, list: Json | undefined, leniency?: Leniency): Json | undefined {
  return itemsOf(list)?.find((item) => isItem(lasting, item, leniency));
}
