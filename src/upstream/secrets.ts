import { isObject, type Json } from "../base/json.js";

/** Shorter ones would strike ordinary words, and show by the gaps what they are. */
const MIN_SECRET_LENGTH = 4;

const spellingsBySecrets = new WeakMap<readonly string[], string[]>();

export function strike(text: string, secrets: readonly string[]): string {
  const spellings = spellingsBySecrets.get(secrets) ?? spellingsOf(secrets);
  spellingsBySecrets.set(secrets, spellings);
  return spellings.reduce((struck, secret) => struck.replaceAll(secret, "[secret]"), text);
}

/** Upstreams quote the credentials that they refuse, as sent or as they stand in a URL or in JSON. Longest first. */
function spellingsOf(secrets: readonly string[]): string[] {
  const spellings = secrets
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .flatMap((secret) => [
      secret,
      JSON.stringify(secret).slice(1, -1),
      new URLSearchParams({ "": secret }).toString().slice(1),
    ]);
  return [...new Set(spellings)].sort((a, b) => b.length - a.length);
}

export function strikeValue(value: Json, secrets: readonly string[]): Json {
  if (typeof value === "string") return strike(value, secrets);
  if (Array.isArray(value)) return value.map((item) => strikeValue(item, secrets));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, strikeValue(field, secrets)]));
}
