import { nfc } from "../base/unicode.js";
import { fail } from "./failure.js";

/** A character with the marks, or the Hangul vowels and finals, that NFC may merge into it. */
const CLUSTER = /.[\p{M}\u1160-\u11ff]*/gsu;
const WHITE_SPACE = /\p{White_Space}/u;

/**
 * Text is searched and counted in NFC, but its parts keep their original spelling: a part may go into a lookup, and
 * to a file system the two spellings of "é" are two names. The function returned takes offsets into `nfc(text)`.
 */
export function slicer(text: string): (start: number, end?: number) => string {
  const composed = nfc(text);
  const units = composed === text ? undefined : originalUnits(text);
  if (units?.length !== composed.length) return (start, end) => composed.slice(start, end);
  return (start, end) => units.slice(start, end).join("");
}

/** For each UTF-16 unit of `nfc(text)`, the original text that it stands for. */
function originalUnits(text: string): string[] {
  return (text.match(CLUSTER) ?? []).flatMap((cluster) => {
    const composed = nfc(cluster);
    return composed.length === 1 ? [cluster] : composed.split("");
  });
}

/** In code points, as CEL counts. */
export function sizeOf(text: string): number {
  return Array.from(nfc(text)).length;
}

/** From a position in code points to an offset into `nfc(text)`. */
function offsetAt(text: string, position: number | bigint): number {
  const characters = Array.from(nfc(text));
  const isInside = Number.isInteger(Number(position)) && position >= 0 && position <= characters.length;
  return isInside ? characters.slice(0, Number(position)).join("").length : fail("the position is outside the text");
}

export function search(method: "indexOf" | "lastIndexOf", text: string, part: string, from?: number | bigint): bigint {
  const composed = nfc(text);
  const offset = composed[method](nfc(part), from === undefined ? undefined : offsetAt(text, from));
  return BigInt(offset < 0 ? -1 : Array.from(composed.slice(0, offset)).length);
}

export function substring(text: string, start: number | bigint, end?: number | bigint): string {
  if (end !== undefined && end < start) fail("the end is before the start");
  return slicer(text)(offsetAt(text, start), end === undefined ? undefined : offsetAt(text, end));
}

/** At most `limit` parts, of which the last is the rest of the text. A negative limit is no limit. */
export function split(text: string, separator: string, limit: number | bigint = -1): string[] {
  const [slice, between] = [slicer(text), nfc(separator)];
  const parts = between === "" ? Array.from(nfc(text)) : nfc(text).split(between);
  let next = 0;
  return (limit < 0 ? parts : parts.slice(0, Number(limit))).map((part, index) => {
    const start = next;
    next += part.length + between.length;
    return slice(start, index + 1 === Number(limit) ? undefined : start + part.length);
  });
}

export function replace(text: string, from: string, to: string): string {
  if (from !== "") return split(text, from).join(to);
  return (
    to +
    split(text, "")
      .map((character) => character + to)
      .join("")
  );
}

/** Unlike JavaScript's, CEL's white space has U+0085 and lacks U+FEFF. */
export function trim(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && WHITE_SPACE.test(text.charAt(start))) start++;
  while (end > start && WHITE_SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

/** An ASCII letter that NFC merges with its accent is not ASCII, so both spellings of "É" are left alone. */
export function changeAsciiCase(text: string, method: "toLowerCase" | "toUpperCase"): string {
  return text.replace(/([A-Za-z])(\p{M}*)/gu, (cluster, letter: string, marks: string) =>
    nfc(cluster).startsWith(letter) ? letter[method]() + marks : cluster,
  );
}
