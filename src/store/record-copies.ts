import { applyDelta, type Part, textDelta } from "../base/text-delta.js";
import type { Call } from "../model/call.js";

// A write meets its record up to four times: in a rule's lookup, before, after, and in the upstream's reply. A large
// one is stored once, and the others as their differences from it. This is part of the store's format.

type Path = (string | number)[];

/** A large value of a call. With `parts`, its place in the call holds null. */
export interface Copy {
  path: Path;
  /** How it was turned into the text that `parts` refer to: by default as JSON. `indented` is JSON text, made compact. */
  form?: "text" | "indented";
  parts?: Part[];
}

const LARGE_CHARS = 2048;
/** Each is compared with all before it, and a SQL write may have thousands. */
const MAX_COMPARED = 64;

/** Undefined if the call has no large value twice. */
export function withoutCopies(call: Call): { call: Call; copies: Copy[] } | undefined {
  const large = largeValues(call).slice(0, MAX_COMPARED);
  if (large.length < 2) return undefined;
  const texts: string[] = [];
  let slim: unknown = call;
  const copies = large.map(({ path, value }, index): Copy => {
    const twin = large.findIndex((each) => each.value === value);
    const form = typeof value === "string" ? formOf(value) : undefined;
    const text = (twin < index ? texts[twin] : undefined) ?? toText(value, form);
    const parts = textDelta(text, texts);
    texts.push(text);
    if (parts.every((part) => typeof part === "string")) return { path, form };
    slim = replaced(slim, path, null);
    return { path, form, parts };
  });
  return slim === call ? undefined : { call: slim as Call, copies };
}

export function withCopies(slim: Call, copies: readonly Copy[]): Call {
  const texts: string[] = [];
  let call: unknown = slim;
  for (const { path, form, parts } of copies) {
    const text = parts ? applyDelta(parts, texts) : toText(path.reduce(child, slim), form);
    texts.push(text);
    if (parts) call = replaced(call, path, fromText(text, form));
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
  return JSON.stringify(form === "indented" ? JSON.parse(value as string) : value);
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
