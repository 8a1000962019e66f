import { isObject, type Json } from "../../base/json.js";
import type { Style } from "./parameters.js";

/** An argument that cannot be written into its place in the request. */
export class Unsendable extends Error {}

export type Escape = (text: string) => string;
export type Pair = [name: string, value: string];

const DELIMITERS = new Map([
  ["spaceDelimited", " "],
  ["pipeDelimited", "|"],
  ["tabDelimited", "\t"],
]);

export const percentEncode: Escape = (text) => {
  if (!text.isWellFormed()) throw new Unsendable("has half of a surrogate pair");
  return encodeURIComponent(text);
};

/** A value for a path or a header. */
export function inlineText(name: string, value: Json, { style, explode }: Style, escape: Escape): string {
  if (style === "json") return escape(JSON.stringify(value));
  if (style === "matrix") {
    const pairs = pairsOf(name, value, { style: "form", explode }, escape);
    return pairs.map((pair) => `;${pair.join("=")}`).join("");
  }
  const lead = style === "label" ? "." : "";
  const delimiter = lead && explode ? lead : (DELIMITERS.get(style) ?? ",");
  if (!explode || !isObject(value)) return lead + joined(value, delimiter, escape);
  const fields = Object.entries(value).map(([key, inner]) => `${escape(key)}=${escape(textOf(inner))}`);
  return lead + fields.join(delimiter);
}

/** A value for a query or a form, escaped. */
export function pairsOf(name: string, value: Json, { style, explode }: Style, escape: Escape): Pair[] {
  if (style === "json") return [[escape(name), escape(JSON.stringify(value))]];
  if (style === "deepObject") return bracketed(name, value).map(([key, text]) => [escape(key), escape(text)]);
  if (Array.isArray(value) && value.length === 0) return [];
  if (!explode) return [[escape(name), joined(value, DELIMITERS.get(style) ?? ",", escape)]];
  const entries = isObject(value) ? Object.entries(value) : [[name, value] as const];
  return entries.flatMap(([key, inner]) => [inner].flat().map((item): Pair => [escape(key), escape(textOf(item))]));
}

/** As in `items[0][price]=5`. */
function bracketed(name: string, value: Json): Pair[] {
  if (typeof value !== "object" || value === null) return [[name, textOf(value)]];
  const entries = Object.entries(value);
  // Leaving out an empty list would leave the old one in place.
  if (entries.length === 0 && Array.isArray(value)) return [[name, ""]];
  return entries.flatMap(([key, inner]) => {
    if (key === "" || /[[\]]/.test(key)) throw new Unsendable("has a key that is empty or holds a square bracket");
    return bracketed(`${name}[${key}]`, inner);
  });
}

function joined(value: Json, delimiter: string, escape: Escape): string {
  if (typeof value !== "object" || value === null) return escape(textOf(value));
  const items = (Array.isArray(value) ? value : Object.entries(value).flat()).map((item) => escape(textOf(item)));
  const between = delimiter === "," ? delimiter : escape(delimiter);
  if (items.some((item) => item.includes(between)))
    throw new Unsendable(`has an item with ${JSON.stringify(delimiter)} in it, which separates the items`);
  return items.join(between);
}

function textOf(value: Json): string {
  return typeof value === "string" ? value : value === null ? "" : JSON.stringify(value);
}
