import type { FastifyInstance } from "fastify";
import { sleep } from "../../base/clock.js";
import type { Log } from "../../base/log.js";
import { messageOf } from "../../base/problem.js";
import { Refusal } from "../../base/refusal.js";
import { cut, visible } from "../../base/visible.js";
import type { SlackChannel } from "../../config/settings.js";
import type { Guard } from "../../guard/guard.js";
import { callSlack } from "../../notifications/slack.js";
import { type Click, isSignedFor, readClick } from "../../notifications/slack-click.js";
import { escapeMarkup } from "../../notifications/slack-message.js";
import { HttpRefusal } from "../http-refusal.js";
import type { WrongKeys } from "../wrong-keys.js";

/** Slack shows the user an error after 3 s, so a slow vote is finished after the answer. */
const ANSWER_WITHIN_MS = 1500;
const NOTE_TIMEOUT_MS = 5000;

/** Where Slack sends clicks. Its signature is the credential; the user who clicked must map to an approver. */
export function registerSlack(app: FastifyInstance, guard: Guard, log: Log, wrongKeys: WrongKeys): void {
  const { clock, settings } = guard;
  const channels = [...settings.channels.values()].filter((channel) => channel.kind === "slack");
  const unfinished = new Set<Promise<void>>();

  /** Returns what only the clicker needs to be told. A hold that ends updates the message for everyone. */
  async function vote({ users }: SlackChannel, click: Click): Promise<string | undefined> {
    const identity = Object.hasOwn(users, click.user) ? settings.identities.get(users[click.user] ?? "") : undefined;
    if (!identity?.roles.includes("approver")) {
      log.warn({ user: click.user, approval: click.approval }, "a Slack user who is no approver pressed a button");
      return `Nothing was decided: your Slack user, ${click.user}, is not listed as an approver.`;
    }
    try {
      const { status } = await guard.decide(click.approval, { id: identity.id, roles: identity.roles }, click.decision);
      return status === "pending" ? "Your approval is recorded. The call still needs another person's." : undefined;
    } catch (error) {
      if (error instanceof Refusal) return error.message;
      log.error({ approval: click.approval, why: messageOf(error) }, "could not record a vote from Slack");
      return "Your vote could not be recorded. Try again.";
    }
  }

  async function tell(channel: SlackChannel, click: Click, note: string): Promise<void> {
    const timeout = new AbortController();
    const cancel = clock.after(NOTE_TIMEOUT_MS, () => timeout.abort());
    const text = escapeMarkup(cut(visible(note), 600));
    const args = { channel: click.conversation ?? channel.channel, user: click.user, text };
    await callSlack(channel, "chat.postEphemeral", args, timeout.signal)
      .catch((error: unknown) =>
        log.warn({ channel: channel.name, why: messageOf(error) }, "could not answer in Slack"),
      )
      .finally(cancel);
  }

  app.addHook("onClose", () => Promise.all(unfinished));
  app.post<{ Body: Buffer | undefined }>("/slack/interactions", async ({ body = Buffer.of(), headers, ip }, reply) => {
    const [timestamp, signature] = [String(headers["x-slack-request-timestamp"]), String(headers["x-slack-signature"])];
    const signed = channels.filter((channel) => isSignedFor(channel, { body, timestamp, signature }, clock.now()));
    if (signed.length === 0) {
      const refusal = new HttpRefusal(401, "This request is not signed by Slack, or is too old.");
      throw await wrongKeys.record({ endpoint: "slack", address: ip }, refusal);
    }

    // One Slack app may serve several channels, each with its own users.
    const click = readClick(body);
    const channel = signed.length === 1 ? signed[0] : signed.find(({ name }) => name === click?.channel);
    if (click && channel) {
      const voted = vote(channel, click);
      const work = voted.then((note) => (note === undefined ? undefined : tell(channel, click, note)));
      unfinished.add(work);
      void work.finally(() => unfinished.delete(work));
      const done = new AbortController();
      void voted.finally(() => done.abort());
      await sleep(clock, ANSWER_WITHIN_MS, done.signal);
    }
    return reply.send();
  });
}
