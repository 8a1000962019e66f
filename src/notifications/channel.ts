import { unescape } from "node:querystring";
import type { WebhookEvent } from "../client/shapes.js";

export type Message = {
  /** The same on every try, so that a receiver can drop a copy. */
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
): Promise<Response> {
  // `fetch` refuses a URL with a user or a password in it.
  const target = new URL(url);
  const login = Buffer.from(unescape(`${target.username}:${target.password}`));
  const basic = login.length > 1 && { authorization: `Basic ${login.toString("base64")}` };
  target.username = target.password = "";
  const response = await fetch(target, {
    method: "POST",
    headers: { "content-type": "application/json; charset=utf-8", ...basic, ...headers },
    body,
    // A redirect would carry the arguments, and a token, to an address that the operator never named.
    redirect: "manual",
    signal,
  }).catch((error: { cause?: { code?: string; message?: string } }) => {
    const cause = error.cause?.code ?? error.cause?.message ?? "the request could not be made";
    throw new DeliveryFailure(signal.aborted ? "no answer in time" : cause);
  });
  if (response.ok) return response;
  await response.body?.cancel();
  const seconds = Number(response.headers.get("retry-after"));
  const advice = { retryAfterMs: seconds > 0 ? seconds * 1000 : undefined, giveUp: response.status === 410 };
  throw new DeliveryFailure(`HTTP ${response.status}`, advice);
}
