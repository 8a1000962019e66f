import { applyDelta, type Part, textDelta } from "../base/text-delta.js";
import type { Call } from "../model/call.js";

// A write meets its record up to four times: in a rule's lookup, before, after, and in the upstream's reply. A large
// one is stored once, and the others as their differences from it. This is part of the store's format.

type Path = (string | number)[];

/** A large value of a call. With `parts` or `length`, its place in the call holds null. */
interface Copy {
  path: Path;
  /** How it is turned into the text that `parts` refer to: by default as JSON. `indented` is JSON text, made compact. */
  form?: "text" | "indented";
  parts?: Part[];
  /** It is the next of `records`, which end the document, and its JSON there is this long. */
  length?: number;
}

type SlimCall = Call & { copies?: Copy[]; records?: unknown[] };

const LARGE_CHARS = 2048;
/** Each is compared with all before it, and a SQL write may have thousands. */
const MAX_COMPARED = 64;

/** A call is stored several times with the same records, and writing their JSON is most of the cost. */
const jsonOf = new WeakMap<object, string>();

/** `stringify` writes what is left of the call. */
export function stringifyOnce(call: Call, stringify: (call: SlimCall) => string): string {
  const large = largeValues(call).slice(0, MAX_COMPARED);
  if (large.every(({ path }) => path[0] === "args")) return stringify(call);
  const [texts, records]: [string[], string[]] = [[], []];
  let slim: unknown = call;
  const copies = large.map(({ path, value }): Copy => {
    const form = typeof value === "string" ? formOf(value) : undefined;
    const text = toText(value, form);
    const parts = textDelta(text, texts);
    texts.push(text);
    const whole = parts.every((part) => typeof part === "string");
    if (whole && (form !== undefined || path[0] === "args")) return { path, form };
    slim = replaced(slim, path, null);
    if (!whole) return { path, form, parts };
    records.push(text);
    return { path, length: text.length };
  });
  if (slim === call) return stringify(call);
  return `${stringify({ ...(slim as Call), copies }).slice(0, -1)},"records":[${records.join(",")}]}`;
}

/** `stored` is `doc`, parsed. */
export function withCopies(stored: SlimCall, doc: string): Call {
  if (stored.copies === undefined) return stored;
  const { copies, records = [], ...slim } = stored;
  const texts: string[] = [];
  const values: unknown[] = [];
  let at = copies.reduce((start, { length }) => (length === undefined ? start : start - length - 1), doc.length - 1);
  let call: unknown = slim;
  for (const { path, form, parts, length } of copies) {
    let [text, value]: [string, unknown] = ["", path.reduce(child, slim)];
    if (length !== undefined) {
      [text, value] = [doc.slice(at, at + length), records.shift()];
      at += length + 1;
    } else if (parts) {
      text = applyDelta(parts, texts);
      const twin = texts.findIndex((each, index) => copies[index]?.form === form && each === text);
      value = twin < 0 ? fromText(text, form) : values[twin];
    } else text = toText(value, form);
    if (form === undefined) jsonOf.set(value as object, text);
    texts.push(text);
    values.push(value);
    call = replaced(call, path, value);
  }
  return call as Call;
}

/** The arguments come first, so that they always stand as they are. */
function largeValues({ args, evidence, facts, reply }: Call): { path: Path; value: unknown }[] {
  const found: { path: Path; value: unknown }[] = [];
  const consider = (value: unknown, ...path: Path): void => {
    if (roomAfter(value, LARGE_CHARS) < 0) found.push({ path, value });
  };
  consider(args, "args");
  for (const [index, each] of evidence.entries()) {
    for (const key of ["before", "after", "expected", "lasting"] as const) consider(each[key], "evidence", index, key);
  }
  for (const [key, fact] of Object.entries(facts)) if ("value" in fact) consider(fact.value, "facts", key, "value");
  consider(reply?.structuredContent, "reply", "structuredContent");
  if (Array.isArray(reply?.content))
    for (const [index, block] of reply.content.entries())
      consider(child(block, "text"), "reply", "content", index, "text");
  return found;
}

/** What is left of `room` after a value's JSON, roughly. It stops looking once there is none. */
function roomAfter(value: unknown, room: number): number {
  if (typeof value !== "object" || value === null) return room - (typeof value === "string" ? value.length : 4);
  let left = room - 2;
  if (Array.isArray(value))
    for (let at = 0; at < value.length && left >= 0; at++) left = roomAfter(value[at], left - 1);
  else for (const key in value) if (left >= 0) left = roomAfter(child(value, key), left - key.length - 4);
  return left;
}

function formOf(text: string): Copy["form"] {
  try {
    return /^[[{]\n/.test(text) && fromText(text, "indented") === text ? "indented" : "text";
  } catch {
    return "text";
  }
}

function toText(value: unknown, form: Copy["form"]): string {
  if (form === "text") return value as string;
  if (form === "indented") return JSON.stringify(JSON.parse(value as string));
  const text = jsonOf.get(value as object) ?? JSON.stringify(value);
  jsonOf.set(value as object, text);
  return text;
}

function fromText(text: string, form: Copy["form"]): unknown {
  if (form === "text") return text;
  return form === "indented" ? JSON.stringify(JSON.parse(text), null, 2) : JSON.parse(text);
}

function child(parent: unknown, key: string | number): unknown {
  return (parent as Record<string | number, unknown> | null | undefined)?.[key];
}

function replaced(parent: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  const inner = replaced(child(parent, key), rest, value);
  return Array.isArray(parent) ? parent.with(Number(key), inner) : { ...(parent as object), [key]: inner };
}
