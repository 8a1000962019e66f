import { isObject, type Json } from "./json.js";

/** Text below U+0300 is in NFC already. */
const MAY_CHANGE = /[\u0300-\uffff]/;
const MARKS = /\p{M}+/gu;
/** Sorting a run of combining marks takes quadratic time, so a longer one is broken up, as in Unicode's stream-safe format. */
const MAX_MARK_RUN = /.{128}(?=.)/gsu;

/** Unicode's composed form, in which "é" is the same text whether it was typed as one character or as two. */
export function nfc(text: string): string {
  if (!MAY_CHANGE.test(text)) return text;
  return text.replace(MARKS, (run) => run.replace(MAX_MARK_RUN, "$&\u034f")).normalize("NFC");
}

/** With every string and key in NFC. */
export function nfcJson(value: Json): Json {
  if (typeof value === "string") return nfc(value);
  if (Array.isArray(value)) return value.map(nfcJson);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [nfc(key), nfcJson(field)]));
}
