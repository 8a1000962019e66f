import { isObject, type Json } from "../../base/json.js";
import { isBookkeeping } from "../bookkeeping.js";
import { differences, matches, same } from "../compare.js";
import { valueAt } from "../paths.js";
import { additions, locate, type Place, snake, withoutNew } from "./locate.js";
import { isBlank, isOtherKind, resembles } from "./resemble.js";

/** What a record says of one value that was sent. */
export type Reading = {
  /** The keys that lead to the value in what was expected. */
  keys: string[];
  sent: Json;
} & (
  | { state: "unshown" }
  /** `landed` and `kept` hold the value, which `kept` did before too. `stale` is as it was, and unlike the value. */
  | ({ state: "landed" | "kept" | "stale" | "tidied" | "other" } & Place)
);

/** Looks for each expected value in the record. There is no `before` for a record that is new. */
export function readFields(expected: Json, before: Json | undefined, after: Json): Reading[] {
  const added = before === undefined ? [] : additions(before, after);
  const read = (keys: string[], sent: Json, record: Json, parent: string): Reading[] => {
    const name = keys.at(-1) ?? "";
    const place = locate(record, name, parent);
    if (isObject(sent) && (!place || isObject(place.stored))) {
      const inside = Object.entries(sent);
      return inside.flatMap(([key, inner]) =>
        read([...keys, key], inner, place?.stored ?? record, place?.path ?? parent),
      );
    }
    const located = place && stateAt(place, sent, before);
    if (place && located && (place.isExact || located !== "stale")) return [{ keys, sent, state: located, ...place }];

    const plain = withoutNew(name);
    // A new value replaces an old one. An entry in a log shows only that it was asked for.
    if (place && located === "stale" && plain !== snake(name) && onlyAppends(before, after))
      return [{ keys, sent, state: "other", ...place }];
    const isId = /(^|_)(id|reference)$/.test(plain);
    const named = added.filter(([key]) => key === plain || key.endsWith(`_${plain}`));
    const found = named.find(([, value]) => matches(sent, value));
    // A flag, an empty value or an owner's id turns up in anyone's new item.
    if (found && typeof sent !== "boolean" && !isBlank(sent) && !isId)
      return [{ keys, sent, state: "landed", path: "", stored: found[1], isExact: false }];
    const unlike = found || isId || isBlank(sent) ? undefined : named.find(([key]) => key === plain);
    if (unlike) return [{ keys, sent, state: "other", path: plain, stored: unlike[1], isExact: false }];
    return [place && located ? { keys, sent, state: located, ...place } : { keys, sent, state: "unshown" }];
  };
  return Object.entries(isObject(expected) ? expected : {}).flatMap(([key, sent]) => read([key], sent, after, ""));
}

function onlyAppends(was: Json | undefined, now: Json): boolean {
  const changes = differences(was, now).filter((change) => !isBookkeeping(change));
  const appends = changes.filter(({ before, after }) => {
    const old = before ?? [];
    return Array.isArray(old) && Array.isArray(after) && old.every((item) => after.some((each) => same(item, each)));
  });
  return appends.length > 0 && appends.length === changes.length;
}

function stateAt({ path, stored, isExact }: Place, sent: Json, before: Json | undefined) {
  const old = before === undefined || before === null ? undefined : (valueAt(before, path) ?? null);
  if (matches(sent, stored)) return old !== undefined && matches(sent, old) ? "kept" : "landed";
  // Null may mean "clear it" or "leave it".
  if (sent === null) return undefined;
  if (resembles(sent, stored))
    return (isBlank(sent) && stored === null) || isOtherKind(sent, stored) ? undefined : "tidied";
  if (isOtherKind(sent, stored)) return undefined;
  // Many servers take an empty text or list to mean "leave it".
  const mayBeIgnored = isBlank(sent) && typeof sent !== "boolean" && typeof sent !== "number";
  if (old !== undefined && same(old, stored) && !mayBeIgnored) return "stale";
  return isExact ? "other" : undefined;
}
