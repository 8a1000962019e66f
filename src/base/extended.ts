const NOTHING = {};

/**
 * `{ ...base, ...more }`, for the path of every call. When a literal starts with a spread and then adds a key, Node 20
 * gives each result a hidden class of its own, which costs five times as much and slows all code that reads it.
 */
export function extended<Base extends object, const More extends object>(base: Base, more: More): Base & More {
  return { ...NOTHING, ...base, ...more };
}
