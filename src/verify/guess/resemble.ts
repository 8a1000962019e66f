import { isObject, type Json } from "../../base/json.js";
import { matches } from "../compare.js";
import { sameMinute } from "../instants.js";
import { field } from "../paths.js";

const DECIMAL = /^-?\d+(\.\d+)?$/;
const DAY = /^\d{4}-\d\d-\d\d/;

export const isBlank = (value: Json): boolean => !value || (Array.isArray(value) && value.length === 0);

/** Whether `stored` could be what a server made of `sent`, by tidying its case, punctuation, precision or order. */
export function resembles(sent: Json, stored: Json): boolean {
  if (matches(sent, stored) || (isBlank(sent) && isBlank(stored))) return true;
  if (Array.isArray(sent))
    return (
      Array.isArray(stored) &&
      stored.every((item) => sent.some((each) => resembles(each, item))) &&
      sent.every((each) => stored.some((item) => resembles(each, item)))
    );
  if (isObject(sent))
    return (
      isObject(stored) && Object.entries(sent).every(([key, inner]) => resembles(inner, field(stored, key) ?? inner))
    );
  // A reference goes in as a name or an id, and comes back as the record that it names.
  if (isObject(stored)) return Object.values(stored).some((inner) => !isObject(inner) && resembles(sent, inner));
  if (Array.isArray(stored)) return stored.length === 1 && resembles(sent, stored[0] ?? null);
  if (sent === null || stored === null) return false;
  if (typeof sent === "number" && typeof stored === "number")
    return [1, 100].some((scale) => Math.round(sent * scale) / scale === stored);
  const [a, b] = [String(sent), String(stored)];
  if (DECIMAL.test(a) && DECIMAL.test(b) && Number(a) === Number(b) && Number(a) <= Number.MAX_SAFE_INTEGER)
    return true;
  return DAY.test(a) ? isSameDay(a, b) || sameMinute(a, b) : letters(a) === letters(b);
}

/** Only a server that keeps whole days drops the time. One that keeps a time of day has kept another time. */
function isSameDay(sent: string, stored: string): boolean {
  const isWholeDay = (text: string): boolean => /^.{10}($|[T ](00:00|23:59))/.test(text);
  const length = isWholeDay(sent) || isWholeDay(stored) ? 10 : 16;
  return sent.slice(0, length) === stored.slice(0, length);
}

const letters = (text: string): string =>
  text
    .toLowerCase()
    .normalize("NFKD")
    .replaceAll(/<\/?[a-z]{1,10}>|[^\p{L}\p{N}]/gu, "");

/** Whether the two are different kinds of thing, such as a name and a record, so that neither says much of the other. */
export function isOtherKind(sent: Json, stored: Json): boolean {
  const kind = (value: Json): string =>
    Array.isArray(value) ? `list of ${kind(value[0] ?? null)}` : isObject(value) ? "map" : "scalar";
  return !isBlank(sent) && !isBlank(stored) && kind(sent) !== kind(stored);
}
