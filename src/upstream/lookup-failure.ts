import { isObject, type Json } from "../base/json.js";
import { cut } from "../base/visible.js";
import { type Asked, provesAbsence } from "./errors/absence.js";
import { classOfText } from "./errors/text.js";
import { resultValue } from "./result.js";
import type { Sent } from "./sent.js";

const QUOTED_LENGTH = 80;
const GRAPHQL_FIELDS = new Set(["data", "errors", "extensions"]);

/** Whether a `not_found` is evidence that the record does not exist. */
export function isAbsent({ byAdapter, words, status, reply }: Sent, asked: Asked): boolean {
  if (byAdapter) return true;
  const structured = reply?.structuredContent === undefined ? "" : JSON.stringify(reply.structuredContent);
  return provesAbsence(structured === words ? words : `${words}\n${structured}`, status, asked);
}

/** GraphQL answers a failure with a success in which the field is null, as it is for a missing record. */
export function graphqlFailure(result: Json, asked: Asked): string | undefined {
  if (!isObject(result) || !Array.isArray(result.errors)) return undefined;
  if (!Object.keys(result).every((field) => GRAPHQL_FIELDS.has(field))) return undefined;
  const messages = result.errors.flatMap((error) =>
    isObject(error) && typeof error.message === "string" ? [error.message] : [],
  );
  return messages.find((message) => !provesAbsence(message, undefined, asked));
}

/** The entry of an adapter's `errors` that would make this reply of `tool` mean "no such record". */
export function errorsLineFor(tool: string, sent: Sent, asked: Asked): string {
  const when = `tool == ${JSON.stringify(tool)} && ${conditionFor(sent, asked)}`;
  return `- { when: '${when.replaceAll("'", "''")}', class: not_found }`;
}

function conditionFor({ reply, status, words, tries }: Sent, { params }: Asked): string {
  if (tries.at(-1)?.end === "http_error") return `result.status == ${status}`;
  // A JSON-RPC error's words end with its data, which `result.error` lacks.
  const result = reply ? resultValue(reply) : { error: words.replace(/ [{["].*[}\]"]$/s, "") };
  const texts = textsIn(result, "result");
  const found = texts.find(({ text }) => classOfText(text) === "not_found") ?? texts[0];
  if (!found) return `result == ${cut(JSON.stringify(result), QUOTED_LENGTH)}`;
  // The line must hold for other keys too.
  const pieces = Object.values(params)
    .flatMap((value) =>
      typeof value === "number" || (typeof value === "string" && value !== "") ? [String(value)] : [],
    )
    .reduce<string[]>((parts, value) => parts.flatMap((part) => part.split(value)), found.text.split("\n"));
  const piece = pieces.find((part) => classOfText(part) === "not_found") ?? found.text;
  return `${found.path}.contains(${JSON.stringify(piece.trim().slice(0, QUOTED_LENGTH))})`;
}

function textsIn(value: Json, path: string): { path: string; text: string }[] {
  if (typeof value === "string") return [{ path, text: value }];
  if (Array.isArray(value)) return textsIn(value[0] ?? null, `${path}[0]`);
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, field]) =>
    textsIn(field, /^[a-z_]\w*$/i.test(key) ? `${path}.${key}` : `${path}[${JSON.stringify(key)}]`),
  );
}
