import { isObject } from "../base/json.js";
import type { Attempt } from "./connection.js";

export type Failure = Exclude<Attempt, { end: "answered" }>;

export const neverLeft = (detail: string): Failure => ({ end: "never_left", detail });
export const lost = (detail: string): Failure => ({ end: "lost", detail });
export const NO_USER: Failure = {
  end: "never_left",
  detail: "it takes a user's own credential, and there is none",
  unusable: true,
  noCredential: true,
};
export const answered = (): Attempt => ({ end: "answered", result: {} });

/** What the upstream, or the link to it, said. */
export function wordsOf(attempt: Attempt): string {
  switch (attempt.end) {
    case "answered": {
      const { content, structuredContent } = attempt.result;
      const texts = textsOf(content);
      return texts.length > 0 || structuredContent === undefined ? texts.join("\n") : JSON.stringify(structuredContent);
    }
    case "rpc_error": {
      const { message, data } = attempt.error;
      return data === undefined || data === null || data === "" ? message : `${message} ${JSON.stringify(data)}`;
    }
    case "http_error":
      return `HTTP ${attempt.status} ${attempt.body}`.trim();
    default:
      return attempt.detail;
  }
}

export function textsOf(content: unknown): string[] {
  if (!Array.isArray(content)) return [];
  return content.flatMap((part) =>
    isObject(part) && part.type === "text" && typeof part.text === "string" ? [part.text] : [],
  );
}
