import { type Clock, instant } from "../base/clock.js";
import { messageOf } from "../base/problem.js";
import { newId } from "../base/random.js";
import type { WebhookEvent } from "../client/shapes.js";
import type { ChannelSettings, Settings } from "../config/settings.js";
import { maskRecord } from "../redaction/record.js";
import type { Tx } from "../store/transaction.js";
import type { Announcement, Announcer } from "./announcer.js";
import type { Channel } from "./channel.js";
import { DeliveryWorker, type DeliveryDeps } from "./delivery-worker.js";
import { emailChannel } from "./email.js";
import { digestOf } from "./outage-digest.js";
import { dropOlderThan, enqueue, enqueueLater } from "./queue.js";
import { isSubscribed } from "./routing.js";
import { slackChannel } from "./slack.js";
import { approvalView, baseUrl, incidentView, runSummaryView } from "./views.js";
import { webhookChannel } from "./webhook.js";

/** Limits how long the rows of a removed channel are kept, since no worker will deliver them. */
const KEEP_MS = 90 * 86_400_000;

type OutboxSettings = Pick<Settings, "channels" | "identities" | "publicUrl" | "listen"> &
  Partial<Pick<Settings, "secrets">>;

/** A transactional outbox. Any started outbox on the same store delivers each message, at least once. */
export class Outbox implements Announcer {
  private readonly workers = new Map<string, DeliveryWorker>();
  private sweeping: Promise<void> | undefined;

  constructor(private readonly deps: DeliveryDeps & { settings: OutboxSettings }) {}

  async announce(tx: Tx, given: Announcement): Promise<void> {
    const { settings, random } = this.deps;
    const outage = given.type === "incident.opened" ? given.incident.outage : undefined;
    const digest =
      "incident" in given && outage && outage.count > 1 ? digestOf(given.incident, outage, tx.now) : undefined;
    const announcement: Announcement = digest ? { type: "incident.opened", incident: digest.incident } : given;
    for (const channel of settings.channels.values()) {
      if (!isSubscribed(channel, announcement, settings.identities)) continue;
      const event = maskRecord(eventOf(announcement, instant(tx.now), baseUrl(settings)), settings.secrets ?? []);
      const message = { id: newId("msg", tx.now, random), event };
      await (digest ? enqueueLater(tx, channel.name, message, digest) : enqueue(tx, channel.name, message));
      tx.afterCommit(() => this.workers.get(channel.name)?.wake());
    }
  }

  start(): void {
    const { settings, store, clock, log } = this.deps;
    if (settings.channels.size === 0) return;
    this.sweeping = store
      .write((tx) => dropOlderThan(tx, KEEP_MS))
      .catch((error: unknown) => log.warn({ why: messageOf(error) }, "could not drop old messages from the outbox"));
    for (const each of settings.channels.values()) {
      this.workers.set(each.name, new DeliveryWorker(each.name, channelFor(each, clock), this.deps));
    }
  }

  async stop(): Promise<void> {
    await Promise.all([this.sweeping, ...[...this.workers.values()].map((worker) => worker.stop())]);
    this.workers.clear();
  }
}

function channelFor(settings: ChannelSettings, clock: Clock): Channel {
  switch (settings.kind) {
    case "webhook":
      return webhookChannel(settings, clock);
    case "slack":
      return slackChannel(settings);
    case "email":
      return emailChannel(settings);
  }
}

function eventOf(announcement: Announcement, timestamp: string, base: string): WebhookEvent {
  if ("run" in announcement)
    return { type: announcement.type, timestamp, data: runSummaryView(announcement.run, base) };
  return "approval" in announcement
    ? { type: announcement.type, timestamp, data: approvalView(announcement.approval, base) }
    : { type: announcement.type, timestamp, data: incidentView(announcement.incident, base) };
}
