import { isObject, type Json } from "../base/json.js";

// A path names a field with dots; "" is the record as a whole. A list is one field: paths do not lead into it.

export function join(parent: string, key: string): string {
  const name = key === "" ? '""' : key;
  return parent === "" ? name : `${parent}.${name}`;
}

export function covers(parent: string, path: string): boolean {
  return parent === "" || path === parent || path.startsWith(`${parent}.`);
}

export function covered(parents: readonly string[] | undefined, path: string): boolean {
  return parents?.some((parent) => covers(parent, path)) ?? false;
}

/** Whether `path` is one of `paths`, inside one or around one. */
export function overlaps(paths: readonly string[], path: string): boolean {
  return paths.some((other) => covers(other, path) || covers(path, other));
}

/** An own field, so that `constructor` is as absent as any other name. */
export function field(value: Json | undefined, key: string): Json | undefined {
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** Follows the record's own keys rather than splitting the path, because a key may hold a dot. */
export function valueAt(value: Json, path: string): Json | undefined {
  if (path === "") return value;
  if (!isObject(value)) return undefined;
  for (const [key, inner] of Object.entries(value)) {
    const name = join("", key);
    const found = covers(name, path) ? valueAt(inner, path.slice(name.length + 1)) : undefined;
    if (found !== undefined) return found;
  }
  return undefined;
}

/** The fields that hold something other than an object. */
export function leaves(value: Json | undefined, path = ""): { path: string; value: Json }[] {
  if (value === undefined) return [];
  if (!isObject(value)) return [{ path, value }];
  return Object.entries(value).flatMap(([key, inner]) => leaves(inner, join(path, key)));
}

/** A copy with only the fields that `keep` picks. It is asked about an object before that object's own fields. */
export function pruned(value: Json, keep: (path: string) => boolean, path = ""): Json {
  if (!isObject(value)) return value;
  const kept = Object.entries(value).filter(([key]) => keep(join(path, key)));
  return Object.fromEntries(kept.map(([key, inner]) => [key, pruned(inner, keep, join(path, key))]));
}
