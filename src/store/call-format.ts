import { extended } from "../base/extended.js";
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

const FROM_STORED = RENAMED.map(([name, stored]) => [stored, name] as const);

export function serializeCall(call: Call): string {
  return stringifyOnce(call, (slim) => JSON.stringify(renameKeys(slim, RENAMED)));
}

export function parseCall(doc: string): Call {
  return withCopies(renameKeys(JSON.parse(doc) as Record<string, unknown>, FROM_STORED) as Call, doc);
}

/** An old key is left undefined: copying key by key, or deleting one, makes an object that is slow to use. */
function renameKeys(from: Readonly<Record<string, unknown>>, names: readonly (readonly [string, string])[]): object {
  const changes: Record<string, unknown> = {};
  for (const [old, name] of names) {
    if (from[old] === undefined) continue;
    changes[name] = from[old];
    changes[old] = undefined;
  }
  return extended(from, changes);
}
