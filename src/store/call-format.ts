import type { Call } from "../model/call.js";
import { stringifyOnce, withCopies } from "./record-copies.js";

/** The fields that have another name in the stored JSON, which is a format and keeps its names. */
const RENAMED = [
  ["isolationKey", "space"],
  ["upstreamError", "words"],
  ["resultPending", "uncollected"],
  ["fixedByLaterWrite", "mended"],
  ["undecryptable", "unsealable"],
] as const;

const TO_STORED = new Map<string, string>(RENAMED);
const FROM_STORED = new Map<string, string>(RENAMED.map(([name, stored]) => [stored, name]));

export function serializeCall(call: Call): string {
  return stringifyOnce(call, (slim) => JSON.stringify(renameKeys(slim, TO_STORED)));
}

export function parseCall(doc: string): Call {
  return withCopies(renameKeys(JSON.parse(doc) as Record<string, unknown>, FROM_STORED) as Call, doc);
}

function renameKeys(from: Readonly<Record<string, unknown>>, names: ReadonlyMap<string, string>): object {
  const renamed: Record<string, unknown> = {};
  for (const key in from) renamed[names.get(key) ?? key] = from[key];
  return renamed;
}
