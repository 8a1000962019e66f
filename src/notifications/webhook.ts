import type { Clock } from "../base/clock.js";
import type { Json, JsonObject } from "../base/json.js";
import type { WebhookEvent } from "../client/shapes.js";
import { signer } from "../client/webhook.js";
import { TEMPLATE_NAMES } from "../config/channel-settings.js";
import type { WebhookChannel } from "../config/settings.js";
import { Facts } from "../expr/facts.js";
import { render } from "../expr/template.js";
import type { Template } from "../expr/types.js";
import { type Channel, DeliveryFailure, post } from "./channel.js";

const MAX_STEPS = 1_000_000;

/** Standard Webhooks. Each secret signs, so a receiver may hold the old one or the new one. */
export function webhookChannel({ url, secrets, headers: given, template }: WebhookChannel, clock: Clock): Channel {
  return async ({ id, event }, signal) => {
    const body = JSON.stringify(template ? fill(template, event, given) : event);
    const seconds = Math.floor(clock.now() / 1000);
    const signatures = secrets.map((secret) => signer(secret).sign(id, new Date(seconds * 1000), body));
    const signed = secrets.length > 0 && { "webhook-signature": signatures.join(" ") };
    const headers = { ...given, "webhook-id": id, "webhook-timestamp": `${seconds}`, ...signed };
    const response = await post(url, { body, headers, signal });
    response.body.destroy();
    return undefined;
  };
}

/** Values are filled into the parsed template, so no text in the event can change the body's structure. */
function fill(template: Template, event: WebhookEvent, headers: JsonObject): Json {
  const vars = { ...(JSON.parse(JSON.stringify(event)) as JsonObject), headers };
  const context = { vars, facts: new Facts(), nowMs: Date.parse(event.timestamp), maxSteps: MAX_STEPS };
  const body = render(template, TEMPLATE_NAMES, context);
  if ("error" in body) throw new DeliveryFailure(`the template failed: ${body.error}`);
  return body.value ?? null;
}
