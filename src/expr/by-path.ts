import { type Fields, isMap, isNumber, member, type Value } from "./values.js";

/**
 * Every scalar in `whole`, under its path. A list's item is named by the first of `keys` that it has, else by its
 * position, so that two lists can be compared whatever their order and whatever else one of them holds.
 */
export function byPath(whole: Fields, keys: readonly Value[] = []): Fields {
  const found: [string, Value][] = [];
  const collect = (value: Value, path: string): void => {
    if (isMap(value)) {
      for (const [key, inner] of Object.entries(value)) collect(inner, path === "" ? key : `${path}.${key}`);
    } else if (Array.isArray(value)) {
      const seen = new Map<string, number>();
      for (const [position, item] of value.entries()) {
        const name = nameOf(item, keys) ?? String(position);
        const count = (seen.get(name) ?? 0) + 1;
        seen.set(name, count);
        collect(item, `${path}[${count === 1 ? name : `${name}#${count}`}]`);
      }
    } else if (value !== null) found.push([path, value]);
  };
  collect(whole, "");
  return Object.fromEntries(found);
}

function nameOf(item: Value, keys: readonly Value[]): string | undefined {
  const names = isMap(item) ? keys.map((key) => member(item, key) ?? null) : [];
  return names.find((name) => typeof name === "string" || isNumber(name))?.toString();
}
