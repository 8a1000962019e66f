import type { Clock } from "../base/clock.js";
import { signer } from "../client/webhook.js";
import type { WebhookChannel } from "../config/settings.js";
import { type Channel, post } from "./channel.js";

/** Standard Webhooks. Each secret signs, so a receiver may hold the old one or the new one. */
export function webhookChannel({ url, secrets }: WebhookChannel, clock: Clock): Channel {
  return async ({ id, event }, signal) => {
    const body = JSON.stringify(event);
    const seconds = Math.floor(clock.now() / 1000);
    const signatures = secrets.map((secret) => signer(secret).sign(id, new Date(seconds * 1000), body));
    const headers = { "webhook-id": id, "webhook-timestamp": `${seconds}`, "webhook-signature": signatures.join(" ") };
    const response = await post(url, { body, headers, signal });
    response.body.destroy();
    return undefined;
  };
}
