import { isObject, type Json } from "../base/json.js";
import type { ToolDefinition, ToolResult } from "../base/mcp.js";
import type { Call } from "../model/call.js";

export const MASK = "[secret]";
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

type Spelling = { text: string; escaped: string };

const spellingsBySecrets = new WeakMap<readonly Json[], Spelling[]>();

/**
 * Replaces each secret with "[secret]", inside text too. A value that holds none is returned as it is.
 * The list must not be changed afterwards, since its spellings are cached.
 */
export function maskSecrets<T>(value: T, secrets: readonly Json[] | undefined): T {
  if (!secrets?.length || value === undefined) return value;
  const json = typeof value === "string" ? undefined : JSON.stringify(value);
  const found = spellingsOf(secrets)
    .filter(({ text, escaped }) => json?.includes(escaped) ?? String(value).includes(text))
    .map(({ text }) => text);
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
function spellingsOf(secrets: readonly Json[]): Spelling[] {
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
  const spellings = [...new Set(all)]
    .filter((text) => text !== "")
    .sort((a, b) => b.length - a.length)
    .map((text) => ({ text, escaped: inJson(text) }));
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

/** Masking a shorter one would garble a result, and the agent that gets the result sent the secret itself. */
const MIN_LENGTH_IN_RESULTS = 4;

export const maskableForAgent = (secrets: readonly Json[]): string[] =>
  secrets.flatMap(leaves).filter((secret) => secret.length >= MIN_LENGTH_IN_RESULTS);

/** Masks a call's secret arguments where the upstream echoes them to the agent. */
export function maskInResult(result: ToolResult, secrets: readonly Json[] = []): ToolResult {
  const masked = maskSecrets(result, maskableForAgent(secrets));
  if (masked === result || !masked.content) return masked;
  const content = masked.content.map((block, index) => {
    const sent = result.content?.[index];
    return isObject(block) && isObject(sent) && sent.type !== undefined ? { ...block, type: sent.type } : block;
  });
  return { ...masked, content };
}

/** A server may quote its own settings in a description. Names and allowed values stay, or the tool could not be called. */
export function maskInDefinition(tool: ToolDefinition, secrets: readonly string[]): ToolDefinition {
  if (maskSecrets(tool, secrets) === tool) return tool;
  const visit = (node: Json, key: string): Json => {
    if (typeof node === "string") return NEEDED_TO_CALL.includes(key) ? node : maskSecrets(node, secrets);
    if (Array.isArray(node)) return node.map((item) => visit(item, key));
    return isObject(node)
      ? Object.fromEntries(Object.entries(node).map(([name, item]) => [name, visit(item, name)]))
      : node;
  };
  return visit(tool, "") as ToolDefinition;
}

const NEEDED_TO_CALL = ["name", "type", "required", "enum", "const", "$ref", "$schema"];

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
