import { canonical, isObject, type Json } from "../../base/json.js";
import type { Fact } from "../../expr/facts.js";

// A call is stored with its facts, and a fact's key quotes the lookup's arguments. Messages are encrypted and redacted
// in a way of their own, so a stored key refers to a message and does not quote it.

/** A shorter text is part of another too often by chance. */
const MIN_PART_LENGTH = 6;

/** The texts in the fact `messages`. */
export function messageTexts(fact: Fact | undefined): string[] {
  if (!fact || "error" in fact || !Array.isArray(fact.value)) return [];
  return fact.value.map((each) => (isObject(each) && typeof each.text === "string" ? each.text : ""));
}

/** `reviewer.review("Refund me")` becomes `reviewer.review("[message 0]")`. */
export function keyWithReferences(key: string, texts: readonly string[]): string {
  const visit = (node: Json): Json => {
    if (typeof node === "string") return withReferences(node, texts);
    if (Array.isArray(node)) return node.map(visit);
    return isObject(node) ? Object.fromEntries(Object.entries(node).map(([name, item]) => [name, visit(item)])) : node;
  };
  const args = argumentsOf(key).map((each) => canonical(visit(each)));
  return args.length === 0 ? key : `${key.slice(0, key.indexOf("("))}(${args.join(", ")})`;
}

/** Whether a key quotes a message. What is in `known` came from elsewhere too, such as a ticket's id from the call. */
export function quotesMessage(key: string, texts: readonly string[], known: ReadonlySet<string>): boolean {
  return stringsIn(argumentsOf(key)).some((text) => !known.has(text) && withReferences(text, texts) !== text);
}

export function stringsIn(value: Json): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

function argumentsOf(key: string): Json[] {
  const open = key.indexOf("(");
  return open < 0 ? [] : (JSON.parse(`[${key.slice(open + 1, -1)}]`) as Json[]);
}

function withReferences(text: string, texts: readonly string[]): string {
  const same = text === "" ? -1 : texts.indexOf(text);
  if (same >= 0) return `[message ${same}]`;
  if (text.length < MIN_PART_LENGTH) return text;
  for (const [index, whole] of texts.entries()) {
    const at = whole.indexOf(text);
    if (at >= 0) return `[message ${index}, ${at} to ${at + text.length}]`;
  }
  // Longest first, since one message may repeat another.
  return [...texts.entries()]
    .filter(([, part]) => part.length >= MIN_PART_LENGTH && text.includes(part))
    .sort(([, a], [, b]) => b.length - a.length)
    .reduce((rest, [index, part]) => rest.replaceAll(part, `[message ${index}]`), text);
}
