import { isObject, type Json } from "../base/json.js";
import type { Call } from "../model/call.js";

const MASK = "[secret]";
const VALUE_BEARING = [
  "args",
  "why",
  "upstreamError",
  "rules",
  "findings",
  "attempts",
  "reply",
  "facts",
  "usage",
  "evidence",
  "questions",
  "rechecks",
] as const;

/** A key is masked only for a secret this long. A shorter one may be a field's name by chance, and the shape must hold. */
const MIN_LENGTH_IN_KEYS = 16;

const spellingsBySecrets = new WeakMap<readonly Json[], string[]>();

/**
 * Replaces each secret with "[secret]", inside text too. A value that holds none is returned as it is.
 * The list must not be changed afterwards, since its spellings are cached.
 */
export function maskSecrets<T>(value: T, secrets: readonly Json[] | undefined): T {
  if (!secrets?.length || value === undefined) return value;
  const json = typeof value === "string" ? undefined : JSON.stringify(value);
  const found = spellingsOf(secrets).filter((each) => json?.includes(inJson(each)) ?? String(value).includes(each));
  if (found.length === 0) return value;
  const long = found.filter((spelling) => spelling.length >= MIN_LENGTH_IN_KEYS);
  const mask = (node: unknown): unknown => {
    if (typeof node === "string") return between(node, found).join(MASK);
    if (typeof node === "number") return found.includes(String(node)) ? MASK : node;
    if (Array.isArray(node)) return node.map(mask);
    if (!isObject(node)) return node;
    // The key of a fact, such as `desk.user("…")`, quotes values.
    const maskKey = (key: string): string => between(key, key.includes("(") ? found : long).join(MASK);
    return Object.fromEntries(Object.entries(node).map(([key, item]) => [maskKey(key), mask(item)]));
  };
  return mask(value) as T;
}

/** Upstreams quote a secret as it was sent, or as it stands in JSON, a URL or a form. Longest first. */
function spellingsOf(secrets: readonly Json[]): string[] {
  const cached = spellingsBySecrets.get(secrets);
  if (cached) return cached;
  const all = secrets
    .flatMap(leaves)
    .flatMap((text) => [
      text,
      inJson(text),
      inJson(inJson(text)),
      inJson(text).replaceAll("/", "\\/"),
      encodeURIComponent(text.toWellFormed()),
      new URLSearchParams({ "": text }).toString().slice(1),
    ]);
  const spellings = [...new Set(all)].filter((text) => text !== "").sort((a, b) => b.length - a.length);
  spellingsBySecrets.set(secrets, spellings);
  return spellings;
}

const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);

/** What is left of `text` around the secrets. Marks go in last: a secret such as "e" would be found again in each one. */
function between(text: string, secrets: readonly string[]): string[] {
  let pieces = [text];
  for (const secret of secrets) if (text.includes(secret)) pieces = pieces.flatMap((piece) => piece.split(secret));
  return pieces;
}

/** The copy of a call that routes, pages and the audit log may see. */
export function maskCallSecrets(call: Call): Call {
  if (!call.secrets) return call;
  const { secrets, ...open } = call;
  const parts = Object.fromEntries(VALUE_BEARING.filter((key) => key in call).map((key) => [key, call[key]]));
  return { ...open, ...maskSecrets(parts, secrets) };
}

function leaves(value: Json): string[] {
  if (typeof value === "string" || typeof value === "number") return [String(value)];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(leaves) : [];
}

export const withoutCredentials = maskSecrets;
