import type { IncomingMessage } from "node:http";
import { type Failure, lost } from "../attempt.js";

const ERROR_BODY_BYTES = 64 * 1024;

export function isSuccess({ statusCode = 0 }: IncomingMessage): boolean {
  return statusCode >= 200 && statusCode < 300;
}

export function isEventStream(response: IncomingMessage): boolean {
  return isSuccess(response) && /^\s*text\/event-stream/i.test(response.headers["content-type"] ?? "");
}

export function tooLarge(maxBytes: number, setting = "bounds.message_bytes"): Failure {
  return { end: "lost", detail: `the reply is larger than ${maxBytes} bytes (${setting})`, unusable: true };
}

export function readBody(response: IncomingMessage, maxBytes: number, setting?: string): Promise<string | Failure> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    response.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= maxBytes) return void chunks.push(chunk);
      resolve(tooLarge(maxBytes, setting));
      response.destroy();
    });
    response.on("end", () => resolve(Buffer.concat(chunks).toString()));
    response.on("close", () => resolve(lost("the connection broke in the middle of the reply")));
  });
}

export async function httpError(response: IncomingMessage, nowMs: number): Promise<Failure & { end: "http_error" }> {
  const status = response.statusCode ?? 0;
  const read = await readBody(response, ERROR_BODY_BYTES);
  const body = status >= 300 && status < 400 ? "Redirects are not followed." : typeof read === "string" ? read : "";
  const retryAfterMs = parseRetryAfter(response.headers["retry-after"], nowMs);
  return { end: "http_error", status, body, ...(retryAfterMs !== undefined && { retryAfterMs }) };
}

/** Seconds, or a date. */
function parseRetryAfter(header: string | undefined, nowMs: number): number | undefined {
  if (header === undefined) return undefined;
  const waitMs = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - nowMs;
  return Number.isFinite(waitMs) ? Math.max(0, Math.ceil(waitMs)) : undefined;
}
