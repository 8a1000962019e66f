import { createHmac, timingSafeEqual } from "node:crypto";
import { z } from "zod";
import type { Decision } from "../client/shapes.js";
import type { SlackChannel } from "../config/settings.js";

const MAX_REQUEST_AGE_MS = 300_000;

export type SignedRequest = { body: Buffer; timestamp: string; signature: string };

/** Verifies Slack's `v0` signature on the raw body. The age limit prevents replay attacks. */
export function isSignedFor(channel: SlackChannel, request: SignedRequest, nowMs: number): boolean {
  const { body, timestamp, signature } = request;
  if (!/^\d+$/.test(timestamp) || Math.abs(nowMs - Number(timestamp) * 1000) > MAX_REQUEST_AGE_MS) return false;
  const digest = createHmac("sha256", channel.signingSecret).update(`v0:${timestamp}:`).update(body).digest("hex");
  const [expected, given] = [Buffer.from(`v0=${digest}`), Buffer.from(signature)];
  return expected.length === given.length && timingSafeEqual(expected, given);
}

const Payload = z.object({
  type: z.literal("block_actions"),
  user: z.object({ id: z.string() }),
  channel: z.object({ id: z.string() }).optional(),
  actions: z.tuple([
    z.object({ action_id: z.enum(["approve", "reject"]), block_id: z.string().optional(), value: z.string() }),
  ]),
});

export type Click = {
  /** The name that our settings give the channel, and the id that Slack gives it. */
  channel: string | undefined;
  conversation: string | undefined;
  user: string;
  approval: string;
  decision: Decision["decision"];
};

/** Undefined for anything but a click on one of our buttons. */
export function readClick(body: Buffer): Click | undefined {
  try {
    const { user, channel, actions } = Payload.parse(
      JSON.parse(new URLSearchParams(body.toString()).get("payload") ?? ""),
    );
    const [{ block_id, value, action_id }] = actions;
    return { channel: block_id, conversation: channel?.id, user: user.id, approval: value, decision: action_id };
  } catch {
    return undefined;
  }
}
