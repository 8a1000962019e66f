import { isObject, type Json } from "../../base/json.js";
import { jsonOrText } from "../../base/json-in-text.js";
import type { Call } from "../../model/call.js";
import type { Run } from "../../model/run.js";
import { REDACTED } from "../../redaction/fields.js";
import { MASK } from "../../redaction/secrets.js";

const MAX_WORDS_PER_PART = 100;
const MAX_VALUES_PER_PART = 2000;
const MAX_CHARS_PER_VALUE = 4000;

/** An id, an amount, an address or a time is one word, so 17 is not found in CUS-17, 17.50 or 09:17. */
const WORD = /[\p{L}\p{N}\p{M}]+(?:[-_.@+:][\p{L}\p{N}\p{M}]+)*/gu;

export function wordsIn(text: string): string[] {
  return text.replaceAll(REDACTED, " ").replaceAll(MASK, " ").normalize("NFKC").toLowerCase().match(WORD) ?? [];
}

/** The records that a call's rules or checks read, such as `desk.ticket("17")`. */
export function recordsOf({ evidence, facts }: Call): string[] {
  const all = [...evidence.flatMap(({ record }) => record ?? []), ...Object.keys(facts)];
  return [...new Set(all)].filter(isNamedRecord).slice(0, MAX_WORDS_PER_PART);
}

/** False if part of its name is hidden, since different records would then look the same. */
export const isNamedRecord = (record: string): boolean =>
  record.endsWith(")") && !record.includes(REDACTED) && !record.includes(MASK);

/** One name for `desk.ticket(17)` and `desk.ticket("17")`. */
export const recordKey = (record: string): string => record.replaceAll('"', "");

/** Each part has its own share, so that a long text in one never crowds out the ids in another. */
export function wordsOfCall(call: Call): string[] {
  const { id, args, reply, evidence, facts } = call;
  const recordArguments = recordsOf(call).map((record) => `[${record.slice(record.indexOf("(") + 1, -1)}]`);
  const added = evidence.flatMap(({ lasting }) => lasting.map((each) => (each.kind === "item" ? each.value : null)));
  const blocks = (reply?.content ?? []).map((block) => (isObject(block) ? (block.text ?? null) : null));
  return [
    [id, recordArguments, added],
    args,
    [reply?.structuredContent ?? null, blocks],
    evidence.map(({ before = null, after = null }) => [after, before]),
    Object.values(facts).map((fact) => ("value" in fact ? fact.value : null)),
  ].flatMap(wordsOfPart);
}

export function wordsOfRun({ id, terms }: Run): string[] {
  return wordsOfPart([id, terms.subject ?? null]);
}

/** Short values come first, since ids are among them. */
function wordsOfPart(part: Json): string[] {
  const words = new Set<string>();
  const values = valuesIn(part).map((value) => wordsIn(value.slice(0, MAX_CHARS_PER_VALUE)));
  for (const value of values.sort((a, b) => a.length - b.length)) {
    for (const word of value) if (words.add(word).size === MAX_WORDS_PER_PART) return [...words];
  }
  return [...words];
}

/** Breadth first, so that a record's own fields come before the items of its lists. Field names are left out. */
function valuesIn(part: Json): string[] {
  const values: string[] = [];
  const queue = [part];
  for (const each of queue) {
    const node = typeof each === "string" && /^\s*[[{]/.test(each) ? jsonOrText(each) : each;
    if (typeof node === "string" || typeof node === "number") values.push(String(node));
    else if (typeof node === "object" && node !== null)
      queue.push(...Object.values(node).slice(0, Math.max(0, MAX_VALUES_PER_PART - queue.length)));
  }
  return values;
}
