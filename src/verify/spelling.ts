import { posix } from "node:path";
import { isObject, type Json, type JsonObject } from "../base/json.js";

// One record can be named in several ways: 17 and "17", dir/f and dir/./f, a composed or a decomposed accent.

const PATH_ARGUMENT = /(?:^|[_-])(?:path|file|file_?name|dir|directory|folder)s?$/i;
const PADDED_INTEGER = /^\+?0*(0|[1-9]\d*)(?:\.0+)?$/;

/** One spelling for all names that may be the same record. Locking too much is safe, so this ignores letter case. */
export function normalizeForLock(value: Json): Json {
  if (Array.isArray(value)) return value.map(normalizeForLock);
  if (isObject(value)) return mapValues(value, normalizeForLock);
  if (value === null) return null;
  // Lower case alone would keep ß apart from SS.
  const text = String(value).normalize("NFKC").toLowerCase().toUpperCase().toLowerCase().normalize("NFC").trim();
  return normalizePath(text).replace(/^\//, "").replace(PADDED_INTEGER, "$1");
}

/**
 * One spelling for the arguments of calls that ask for the same thing. Merging too much would drop a write, so letter
 * case counts, and text is read as a path only if its argument is named like one or it names the locked record.
 */
export function normalizeForRepeat(args: JsonObject, namesRecord: (text: string) => boolean): JsonObject {
  const normalize = (value: Json, name: string): Json => {
    if (Array.isArray(value)) return value.map((item) => normalize(item, name));
    if (isObject(value)) return mapValues(value, normalize);
    if (typeof value !== "string") return value;
    const number = Number(value);
    if (Math.abs(number) <= Number.MAX_SAFE_INTEGER && String(number) === value) return number;
    const text = value.normalize("NFC");
    if (!text.includes("/")) return text;
    return PATH_ARGUMENT.test(name.replace(/(?<=[a-z])(?=[A-Z])/g, "_")) || namesRecord(text)
      ? normalizePath(text)
      : text;
  };
  return mapValues(args, normalize);
}

function normalizePath(text: string): string {
  return text.includes("/") ? posix.normalize(text).replace(/(?<=.)\/$/, "") : text;
}

function mapValues(object: JsonObject, map: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));
}
