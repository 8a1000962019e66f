import { canonical, isObject, type Json } from "../../base/json.js";
import { field, join } from "../paths.js";

export interface Place {
  path: string;
  stored: Json;
  /** The field has the name that was sent, at the level at which it was sent. */
  isExact: boolean;
}

const MAX_DEPTH = 8;

/** One spelling for dueDate, due-date and due_date. */
export const snake = (name: string): string =>
  name
    .replaceAll(/([a-z\d])([A-Z])/g, "$1_$2")
    .replaceAll(/[-\s]/g, "_")
    .toLowerCase();

export const withoutNew = (name: string): string => snake(name).replace(/^new_/, "");

/** The field that would hold an argument: one of its name, else the only one a level down or with a longer name. */
export function locate(record: Json | undefined, name: string, parent = ""): Place | undefined {
  if (!isObject(record)) return undefined;
  const fields = Object.entries(record).map(([key, stored]) => ({ key: snake(key), path: join(parent, key), stored }));
  const plain = withoutNew(name);
  const exact = fields.find(({ key }) => key === snake(name)) ?? fields.find(({ key }) => key === plain);
  if (exact) return { ...exact, isExact: true };
  const inner = fields.flatMap(({ path, stored }) =>
    Object.entries(isObject(stored) ? stored : {})
      .filter(([key]) => snake(key) === plain)
      .map(([key, value]) => ({ path: join(path, key), stored: value })),
  );
  const [only, other] = [...inner, ...fields.filter(({ key }) => key.endsWith(`_${plain}`))];
  return only && !other ? { ...only, isExact: false } : undefined;
}

/** The fields, at any depth, that `after` has and `before` lacked, each under its own name. */
export function additions(before: Json | undefined, after: Json, name = "", depth = 0): [string, Json][] {
  if (depth > MAX_DEPTH) return [];
  if (isObject(after))
    return Object.entries(after).flatMap(([key, inner]) => additions(field(before, key), inner, snake(key), depth + 1));
  if (canonical(before ?? null) === canonical(after)) return [];
  if (!Array.isArray(after)) return [[name, after]];
  const old = new Set((Array.isArray(before) ? before : []).map((item) => canonical(item)));
  const added = after.filter((item) => isObject(item) && !old.has(canonical(item)));
  return [[name, after], ...added.flatMap((item) => additions(undefined, item, name, depth + 1))];
}
