import { join } from "node:path";
import { type Clock, systemClock } from "../../src/base/clock.js";
import { systemRandom } from "../../src/base/random.js";
import { type ChannelSettings, EVENT_TYPES, type StoreLocation } from "../../src/config/settings.js";
import type { Approval } from "../../src/model/approval.js";
import type { Incident } from "../../src/model/incident.js";
import type { Announcement } from "../../src/notifications/announcer.js";
import { Outbox } from "../../src/notifications/outbox.js";
import { openStore } from "../../src/store/store.js";
import { cleanUp, eventually, folder } from "../support/program.js";
import { HOOK_SECRET, SLACK } from "./receivers.js";

/** Stands still until it is moved, so that nothing below waits for real or depends on the machine's speed. */
export function manualClock() {
  let now = Date.now();
  const timers = new Set<{ at: number; action: () => void }>();
  const clock: Clock = {
    now: () => now,
    after(delayMs, action) {
      if (delayMs <= 0) return systemClock.after(0, action);
      const timer = { at: now + delayMs, action };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
  };
  function advance(ms: number) {
    now += ms;
    for (const timer of timers) if (timer.at <= now && timers.delete(timer)) timer.action();
  }
  return { ...clock, advance };
}

const ALL = { events: EVENT_TYPES, roles: undefined };

export const webhookAt = (url: string, more = {}): ChannelSettings => ({
  kind: "webhook",
  name: "hook",
  url,
  secrets: [HOOK_SECRET],
  headers: {},
  template: undefined,
  ...ALL,
  ...more,
});
export const slackAt = (apiUrl: string, more = {}): ChannelSettings => ({
  kind: "slack",
  name: "chat",
  apiUrl,
  users: {},
  ...SLACK,
  ...ALL,
  ...more,
});

export const hold = (id: string, more: Partial<Approval> = {}): Approval => ({
  id,
  call: "call_1",
  run: "run_1",
  agent: "bot",
  tool: "billing.refund",
  summary: "Refund 80",
  args: { amount: 80 },
  requirements: [{ rule: "irreversible", message: "It cannot be undone.", quorum: 1 }],
  previews: [{ record: 'billing.order("7")', change: "update", now: { refunded: 0 }, becomes: { refunded: 80 } }],
  seen: "",
  votes: [],
  status: "pending",
  createdAt: 0,
  expiresAt: 86_400_000,
  ...more,
});

export const requested = (id: string, more: Partial<Approval> = {}): Announcement => ({
  type: "approval.requested",
  approval: hold(id, more),
});

export const decided = (id: string, more: Partial<Approval> = {}): Announcement => ({
  type: "approval.decided",
  approval: hold(id, { status: "approved", votes: [{ by: "ada", roles: [], decision: "approve", at: 1 }], ...more }),
});

export const opened = (id: string, more: Partial<Incident> = {}): Announcement => ({
  type: "incident.opened",
  incident: {
    id,
    kind: "mismatch",
    status: "open",
    about: "call_1",
    summary: "Not stored",
    findings: [],
    createdAt: 0,
    ...more,
  },
});

export const sqliteStore = (): StoreLocation => ({ kind: "sqlite", path: join(folder(), "store.db") });

/** One process's outbox, not yet started. Give two the same store and clock to have two processes. */
export async function rig(channels: ChannelSettings[], location = sqliteStore(), clock = manualClock()) {
  const store = await openStore(location, { clock });
  const logged: Record<string, unknown>[] = [];
  const note = (fields: object, message: string) => void logged.push({ ...fields, message });
  const settings = {
    channels: new Map(channels.map((channel) => [channel.name, channel])),
    identities: new Map([["ada", { id: "ada", roles: ["approver", "finance"], keyHash: undefined }]]),
    publicUrl: "https://readback.example.com/",
    listen: { host: "127.0.0.1", port: 8750 },
  };
  const log = { debug: note, info: note, warn: note, error: note };
  const outbox = new Outbox({ store, settings, clock, random: systemRandom, log });

  async function stop() {
    let stopped = false;
    void outbox.stop().then(() => (stopped = true));
    await eventually(() => stopped || clock.advance(500));
  }
  cleanUp(() => stop().then(() => store.close()));

  const rows = () => store.db.selectFrom("outbox").selectAll().orderBy("seq").execute();
  const waiting = async () => (await rows()).filter((row) => row.due_at !== null);
  return {
    outbox,
    store,
    clock,
    logged,
    rows,
    waiting,
    stop,
    drained: () => eventually(async () => (await waiting()).length === 0),
    /** Waits until the first waiting message has failed `tries` times, and gives how long until its next try. */
    failed: async (tries: number) => {
      const row = await eventually(async () => (await waiting()).find(({ doc }) => JSON.parse(doc).tries === tries));
      return row.due_at! - store.now();
    },
    announce: (...events: Announcement[]) =>
      store.write(async (tx) => {
        for (const event of events) await outbox.announce(tx, event);
      }),
  };
}
