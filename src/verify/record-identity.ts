import { canonical, isObject, type Json } from "../base/json.js";
import type { Evidence } from "../model/evidence.js";
import { same } from "./compare.js";
import { findItem, idOf, idText, isItem, type ItemPostcondition } from "./items.js";
import { join } from "./paths.js";
import { normalizeForLock, normalizeForRepeat } from "./spelling.js";

// How two checks that read in different ways can be told to be about one thing.

/** The upstream and arguments of a record such as `desk.ticket("17")`. */
export function parseRecord(record: string): { upstream: string; args: Json[] } {
  const args = JSON.parse(`[${record.slice(record.indexOf("(") + 1, -1)}]`) as Json[];
  return { upstream: record.slice(0, record.indexOf(".")), args };
}

/** One name for all spellings that may be this record. Some may be other records, where letter case counts. */
export function normalizeRecord(record: string): string {
  const args = parseRecord(record).args.map((arg) => canonical(normalizeForLock(arg)));
  return `${record.slice(0, record.indexOf("("))}(${args.join(", ")})`;
}

/** Whether `next` read the record that `old` did, under another spelling of its name. */
export function isRespelt(old: Evidence, next: Evidence): boolean {
  if (old.record === undefined || next.record === undefined || old.record === next.record) return false;
  if (normalizeRecord(old.record) !== normalizeRecord(next.record)) return false;
  const [ours, theirs] = [parseRecord(old.record).args, parseRecord(next.record).args];
  const asRepeat = (args: Json[]): string => canonical(normalizeForRepeat({ args }, () => true));
  if (asRepeat(ours) === asRepeat(theirs) && same(old.after ?? null, next.before ?? null)) return true;
  // `Foo` and `foo` are one record only if both reads gave the same name for it.
  const nameIn = (value: Json | undefined, arg: Json): Json | undefined =>
    Object.values(isObject(value) ? value : {}).find(
      (own) => canonical(normalizeForLock(own)) === canonical(normalizeForLock(arg)),
    );
  return ours.every((arg, at) => {
    const name = nameIn(old.after ?? old.before, arg);
    const isShared = name !== undefined && name === nameIn(next.before ?? next.after, arg);
    return isShared || canonical(arg) === canonical(theirs[at] ?? null);
  });
}

/** The arguments that may be the record's id: its only one, or those that it repeats in a field. */
export function idsOf({ record, before, after }: Evidence): string[] {
  const ids = record === undefined ? [] : parseRecord(record).args.map(idText);
  if (ids.length === 1) return ids;
  const own = [before, after].flatMap((value) => (isObject(value) ? Object.values(value).map(idText) : []));
  return ids.filter((id) => own.includes(id));
}

/** Whether `value`, which `single` read, is the item that `list` added. */
export function isAddedItem(
  list: Evidence,
  added: ItemPostcondition,
  single: Evidence,
  value: Json | undefined,
): boolean {
  if (list.record === undefined || single.record === undefined || !isObject(value)) return false;
  if (list.record === single.record) return list.part !== single.part && isItem(added, value);
  if (added.key === null || parseRecord(list.record).upstream !== parseRecord(single.record).upstream) return false;
  const id = idText(added.value);
  const item = findItem(added, list.after);
  if (!idsOf(single).includes(id) || (idOf(value, added.key) ?? id) !== id || !isObject(item)) return false;
  // Ticket 18 is not user 18. One view of a record may be fuller than another, but has most of its fields.
  const [ours, theirs] = [Object.keys(item), Object.keys(value)];
  const shared = ours.filter((key) => key !== added.key && theirs.includes(key)).length;
  return 2 * shared > Math.min(ours.length, theirs.length) - 1;
}

/** The field of `whole` that is `piece` or a list around it. A scalar or an empty value could be anyone's. */
export function locate(piece: Json | undefined, whole: Json | undefined, path = ""): string | undefined {
  if (typeof piece !== "object" || piece === null || Object.keys(piece).length === 0) return undefined;
  if (typeof whole !== "object" || whole === null) return undefined;
  if (same(piece, whole)) return path;
  if (Array.isArray(whole)) return whole.some((item) => locate(piece, item) !== undefined) ? path : undefined;
  return Object.entries(whole)
    .map(([key, inner]) => locate(piece, inner, join(path, key)))
    .find((found) => found !== undefined);
}
