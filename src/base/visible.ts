import type { Json } from "./json.js";

// Controls, format characters (bidi overrides, zero widths, tags), lone surrogates, private use, every space but the
// plain one, whatever else Unicode says to draw as nothing, the blank Braille cell, and accents piled over other lines.
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Default_Ignorable_Code_Point}\u2800]|(?! )\p{Z}|(?<=\p{M}{4})\p{M}/gu;

const SHORT_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Uses JSON's escapes, so that JSON text stays valid and keeps its meaning. */
function escape(character: string): string {
  const units = character.split("").map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return SHORT_ESCAPES[character] ?? units.join("");
}

/** Untrusted text on one line, with all that could hide, move or restyle text shown as an escape. It does not escape markup. */
export function visible(text: string): string {
  return text.replace(INVISIBLE, escape);
}

/** Like `visible`, but keeps line feeds. Use it only where a new line cannot be mistaken for our own output. */
export function visibleLines(text: string): string {
  return text.split("\n").map(visible).join("\n");
}

/** Valid JSON for the same value, with invisible characters escaped. */
export function visibleJson(value: Json, indent = 0): string {
  return visibleLines(JSON.stringify(value, null, indent));
}

const truncationNote = (count: number): string => `… [${count} more characters not shown]`;

/** Truncates to `maxLength` UTF-16 units, including the truncation note. The note is never dropped to fit. */
export function cut(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const kept = text
    .slice(0, Math.max(0, maxLength - truncationNote(text.length).length))
    .replace(/[\ud800-\udbff]$/, "");
  const shortened = kept + truncationNote(text.length - kept.length);
  return shortened.length < text.length ? shortened : text;
}

export const NAME_RULE = "at most 256 characters, none of them a control character";

/** Whether both stores can index it as it is: PostgreSQL refuses NUL and long keys, and neither keeps a lone surrogate. */
export function isUsableName(name: string): boolean {
  return /^[^\p{Cc}\p{Cs}]{1,256}$/u.test(name);
}
