import { Webhook } from "standardwebhooks";
import type { WebhookEvent } from "./shapes.js";

export { WebhookVerificationError } from "standardwebhooks";

/** Standard Webhooks secrets are base64, with or without `whsec_`. Any other text is used as the raw key. */
export function signer(secret: string): Webhook {
  try {
    return new Webhook(secret);
  } catch {
    return new Webhook(new TextEncoder().encode(secret), { format: "raw" });
  }
}

type AnyHeaders = Headers | Record<string, string | string[] | undefined>;

/**
 * The event in a webhook, given its body exactly as it came. Throws WebhookVerificationError unless `secret` signed it
 * within the last five minutes. An event may come twice, with the same `webhook-id` header.
 */
export function verifyWebhook(body: string | Uint8Array, headers: AnyHeaders, secret: string): WebhookEvent {
  const entries = headers instanceof Headers ? [...headers] : Object.entries(headers);
  const plain = Object.fromEntries(entries.map(([name, value]) => [name, String(value ?? "")]));
  return signer(secret).verify(body, plain) as WebhookEvent;
}
