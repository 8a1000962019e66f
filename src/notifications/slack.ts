import { readText } from "../base/http.js";
import type { JsonObject } from "../base/json.js";
import type { SlackChannel } from "../config/settings.js";
import { type Channel, DeliveryFailure, post } from "./channel.js";
import { bareMessage, fullMessage, type SlackMessage } from "./slack-message.js";

const MAX_REPLY_BYTES = 1024 * 1024;

const CANNOT_UPDATE = ["message_not_found", "cant_update_message", "edit_window_closed", "channel_not_found"];
const CANNOT_SHOW = ["invalid_blocks", "msg_blocks_too_long", "msg_too_long"];

type Reply = { ok?: boolean; error?: string; channel?: string; ts?: string };

/** Calls a method of the Web API, which reports most failures in the body of a 200. */
export async function callSlack(
  { apiUrl, token }: SlackChannel,
  method: string,
  args: JsonObject,
  signal: AbortSignal,
): Promise<Reply> {
  const request = { body: JSON.stringify(args), headers: { authorization: `Bearer ${token}` }, signal };
  const text = await readText(await post(`${apiUrl}/${method}`, request), MAX_REPLY_BYTES);
  if (text === undefined) throw new DeliveryFailure(`Slack's reply is larger than ${MAX_REPLY_BYTES} bytes`);
  const reply = JSON.parse(text) as Reply;
  if (!reply.ok) throw new DeliveryFailure(reply.error ?? "invalid response from Slack");
  return reply;
}

function recoverFrom<T>(errors: string[], instead: () => Promise<T>): (error: unknown) => Promise<T> {
  return (error) =>
    error instanceof DeliveryFailure && errors.includes(error.message) ? instead() : Promise.reject(error);
}

/** One message for a hold or an incident, rewritten when it ends. */
export function slackChannel(settings: SlackChannel): Channel {
  return async ({ event, earlier }, signal) => {
    if (event.type === "run.finished") return undefined;
    const send = (message: SlackMessage): Promise<Reply> => {
      const posting = { ...message, channel: settings.channel, unfurl_links: false, unfurl_media: false };
      const postNew = (): Promise<Reply> => callSlack(settings, "chat.postMessage", posting, signal);
      if (earlier === undefined) return postNew();
      const update = { ...message, ...(JSON.parse(earlier) as JsonObject) };
      return callSlack(settings, "chat.update", update, signal).catch(recoverFrom(CANNOT_UPDATE, postNew));
    };
    const sendBare = recoverFrom(CANNOT_SHOW, () => send(bareMessage(event)));
    // An update needs the channel's id, and the settings may give its name.
    const { channel, ts } = await send(fullMessage(event, settings.name)).catch(sendBare);
    return JSON.stringify({ channel, ts });
  };
}
