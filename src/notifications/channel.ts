import { type HttpResponse, isSuccess, sendRequest } from "../base/http.js";
import type { WebhookEvent } from "../client/shapes.js";

export type Message = {
  /** The same on every attempt, so that a receiver can drop duplicates. */
  id: string;
  event: WebhookEvent;
  /** What the channel returned for the earlier message about the same hold or incident. */
  earlier?: string | undefined;
};

/** Delivers a message or throws. It may return a reference, to be given back with the next one on the subject. */
export type Channel = (message: Message, signal: AbortSignal) => Promise<string | undefined>;

export class DeliveryFailure extends Error {
  constructor(
    message: string,
    readonly advice: { retryAfterMs?: number | undefined; giveUp?: boolean } = {},
  ) {
    super(message);
  }
}

/** Posts JSON and returns a 2xx response. Its errors never quote the URL, which is often a secret itself. */
export async function post(
  url: string,
  { body, headers, signal }: { body: string; headers: Record<string, string>; signal: AbortSignal },
): Promise<HttpResponse> {
  const all = { "content-type": "application/json; charset=utf-8", ...headers };
  const response = await sendRequest({ method: "POST", url: new URL(url), headers: all, body }, signal).catch(
    (error: NodeJS.ErrnoException) => {
      throw new DeliveryFailure(signal.aborted ? "request timed out" : (error.code ?? error.message));
    },
  );
  if (isSuccess(response)) return response;
  response.body.destroy();
  const seconds = Number(response.headers["retry-after"]);
  const advice = { retryAfterMs: seconds > 0 ? seconds * 1000 : undefined, giveUp: response.status === 410 };
  throw new DeliveryFailure(`HTTP ${response.status}`, advice);
}
