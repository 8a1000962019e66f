import { type HttpResponse, readText } from "../../base/http.js";
import { messageOf } from "../../base/problem.js";
import { type Failure, lost } from "../attempt.js";

const ERROR_BODY_BYTES = 64 * 1024;

export function isEventStream({ headers }: HttpResponse): boolean {
  return /^\s*text\/event-stream/i.test(String(headers["content-type"]));
}

export function tooLarge(maxBytes: number, setting = "bounds.message_bytes"): Failure {
  return { end: "lost", detail: `the reply is larger than ${maxBytes} bytes (${setting})`, unusable: true };
}

export function readBody(response: HttpResponse, maxBytes: number, setting?: string): Promise<string | Failure> {
  return readText(response, maxBytes).then(
    (text) => text ?? tooLarge(maxBytes, setting),
    (error: unknown) => lost(`the reply could not be read to its end (${messageOf(error)})`),
  );
}

export async function httpError(response: HttpResponse, nowMs: number): Promise<Failure & { end: "http_error" }> {
  const { status } = response;
  const read = await readBody(response, ERROR_BODY_BYTES);
  const body = status >= 300 && status < 400 ? "Redirects are not followed." : typeof read === "string" ? read : "";
  const retryAfterMs = parseRetryAfter(response.headers["retry-after"]?.toString(), nowMs);
  return { end: "http_error", status, body, ...(retryAfterMs !== undefined && { retryAfterMs }) };
}

/** Seconds, or a date. */
function parseRetryAfter(header: string | undefined, nowMs: number): number | undefined {
  if (header === undefined) return undefined;
  const waitMs = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - nowMs;
  return Number.isFinite(waitMs) ? Math.max(0, Math.ceil(waitMs)) : undefined;
}
