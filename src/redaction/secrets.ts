import { isObject, type Json } from "../base/json.js";
import type { Call } from "../model/call.js";

const STRUCK = "[secret]";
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

/** A copy of `value` with every occurrence of the secret arguments struck out, in keys and inside text too. */
export function maskSecrets<T extends Json>(value: T, secrets: readonly Json[] | undefined): T {
  if (!secrets?.length) return value;
  const spellings = new Set(
    secrets
      .flatMap(leaves)
      .flatMap((text) => [text, JSON.stringify(text).slice(1, -1), encodeURIComponent(text.toWellFormed())])
      .filter((text) => text !== "")
      .sort((a, b) => b.length - a.length),
  );
  const inText = (text: string): string => (spellings.has(text) ? STRUCK : between(text, spellings).join(STRUCK));
  // Only the keys of facts, such as `desk.user("…")`, can hold a value; striking field names would break the shape.
  const inKey = (key: string): string => (key.includes("(") ? inText(key) : key);
  const strike = (node: Json): Json => {
    if (typeof node === "string") return inText(node);
    if (typeof node === "number") return spellings.has(String(node)) ? STRUCK : node;
    if (Array.isArray(node)) return node.map(strike);
    return isObject(node) ? Object.fromEntries(Object.entries(node).map(([k, v]) => [inKey(k), strike(v)])) : node;
  };
  return strike(value) as T;
}

/** What is left of `text` around the secrets. Marks go in last: a secret such as "e" would be found again in each one. */
function between(text: string, secrets: ReadonlySet<string>): string[] {
  let pieces = [text];
  for (const secret of secrets) if (text.includes(secret)) pieces = pieces.flatMap((piece) => piece.split(secret));
  return pieces;
}

/** The copy of a call that routes, pages and the audit log may see. */
export function maskCallSecrets(call: Call): Call {
  if (!call.secrets) return call;
  const { secrets, ...open } = call;
  const parts = JSON.stringify(Object.fromEntries(VALUE_BEARING.map((key) => [key, call[key]])));
  return { ...open, ...(maskSecrets(JSON.parse(parts) as Json, secrets) as Partial<Call>) };
}

function leaves(value: Json): string[] {
  if (typeof value === "string" || typeof value === "number") return [String(value)];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(leaves) : [];
}

/** For what an upstream says, which may quote the operator's own keys. It costs little when it quotes none. */
export function withoutCredentials<T extends Json>(value: T, credentials: readonly string[]): T {
  if (credentials.length === 0) return value;
  const text = JSON.stringify(value);
  return maskSecrets(
    value,
    credentials.filter((credential) => text.includes(JSON.stringify(credential).slice(1, -1))),
  );
}
