import { type Clock, sleep } from "../base/clock.js";
import type { Log } from "../base/log.js";
import { messageOf } from "../base/problem.js";
import type { Random } from "../base/random.js";
import type { Store } from "../store/store.js";
import { type Channel, DeliveryFailure } from "./channel.js";
import { type Claim, claimDue, nextDueAt, postpone, settle } from "./queue.js";
import { isClosing } from "./routing.js";

/** How soon a message that another process wrote is seen. */
const POLL_MS = 1000;
const MAX_CONCURRENT = 4;
const TIMEOUT_MS = 10_000;
const LEASE_MS = TIMEOUT_MS + 5000;
const INITIAL_BACKOFF_MS = 1000;
const MAX_BACKOFF_MS = 600_000;
const GIVE_UP_AFTER_MS = 3 * 86_400_000;
const STOP_GRACE_MS = 2000;

export interface DeliveryDeps {
  store: Store;
  clock: Clock;
  random: Random;
  log: Log;
}

/** Delivers one channel's messages, so that a slow channel blocks no other. */
export class DeliveryWorker {
  private readonly inFlight = new Map<AbortController, Promise<void>>();
  private readonly running: Promise<void>;
  private alarm = new AbortController();
  private pausedUntil = 0;
  private stopping = false;

  constructor(
    private readonly name: string,
    private readonly channel: Channel,
    private readonly deps: DeliveryDeps,
  ) {
    this.running = this.run();
  }

  wake(): void {
    this.alarm.abort();
  }

  async stop(): Promise<void> {
    this.stopping = true;
    this.wake();
    await this.running;
    const cancel = this.deps.clock.after(STOP_GRACE_MS, () => this.inFlight.forEach((_, each) => each.abort()));
    await Promise.all(this.inFlight.values());
    cancel();
  }

  private async run(): Promise<void> {
    while (!this.stopping) {
      this.alarm = new AbortController();
      const waitMs = await this.dispatch().catch((error: unknown) => this.storeFailed(error));
      await sleep(this.deps.clock, Math.min(waitMs ?? POLL_MS, POLL_MS), this.alarm.signal);
    }
  }

  /** Starts the deliveries that are due. Returns the time until the next one, if known. */
  private async dispatch(): Promise<number | undefined> {
    const { store } = this.deps;
    const room = MAX_CONCURRENT - this.inFlight.size;
    const dueAt = room === 0 ? undefined : await nextDueAt(store.db, this.name);
    if (dueAt === undefined) return undefined;
    const waitMs = Math.max(dueAt, this.pausedUntil) - store.now();
    if (waitMs > 0) return waitMs;

    for (const claim of await store.write((tx) => claimDue(tx, this.name, room, LEASE_MS))) {
      const controller = new AbortController();
      const delivery = this.deliver(claim, controller)
        .catch((error: unknown) => this.storeFailed(error))
        .finally(() => {
          this.inFlight.delete(controller);
          this.wake();
        });
      this.inFlight.set(controller, delivery);
    }
    return 0;
  }

  private async deliver(claim: Claim, controller: AbortController): Promise<void> {
    const cancel = this.deps.clock.after(TIMEOUT_MS, () => controller.abort());
    let reference: string | undefined;
    try {
      reference = await this.channel(claim, controller.signal).finally(cancel);
    } catch (error) {
      return this.failed(claim, error);
    }
    await this.deps.store.write((tx) => settle(tx, claim, isClosing(claim.event.type) ? undefined : reference));
  }

  private async failed(claim: Claim, error: unknown): Promise<void> {
    const { store, random, log } = this.deps;
    const { retryAfterMs = 0, giveUp = false } = error instanceof DeliveryFailure ? error.advice : {};
    const { type, data, timestamp } = claim.event;
    const facts = { channel: this.name, event: type, subject: data.id, tries: claim.tries + 1, why: messageOf(error) };

    if (giveUp || store.now() - Date.parse(timestamp) >= GIVE_UP_AFTER_MS) {
      log.error(facts, "notification delivery abandoned");
      return store.write((tx) => {
        tx.audit("delivery.abandoned", facts);
        return settle(tx, claim);
      });
    }
    log.warn(facts, "notification delivery failed; will retry");
    // Retry-After applies to the whole receiver, not to one message.
    const pauseMs = Math.min(retryAfterMs, MAX_BACKOFF_MS);
    this.pausedUntil = Math.max(this.pausedUntil, store.now() + pauseMs);
    const backoffMs = Math.min(INITIAL_BACKOFF_MS * 2 ** claim.tries, MAX_BACKOFF_MS) * (1 - random.fraction() / 2);
    await store.write((tx) => postpone(tx, claim, Math.ceil(Math.max(backoffMs, pauseMs))));
  }

  private storeFailed(error: unknown): undefined {
    this.deps.log.warn({ channel: this.name, why: messageOf(error) }, "outbox store operation failed");
  }
}
