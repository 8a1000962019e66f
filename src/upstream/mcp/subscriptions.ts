import type { SubscriptionFilter } from "@modelcontextprotocol/client";
import { type Clock, sleep } from "../../base/clock.js";
import { answered } from "../attempt.js";
import type { Attempt } from "../provider.js";
import type { Rpc } from "./rpc.js";
import { failureOf, type SdkClient } from "./sdk-client.js";

const RECONNECT_DELAY_MS = 1000;

/** The `subscriptions/listen` streams of revision 2026-07-28, by resource URI. The lists are under the empty key. */
export class Subscriptions {
  private readonly streams = new Map<string, { stop: AbortController; opened: Promise<Attempt> }>();

  constructor(
    private readonly client: SdkClient,
    private readonly rpc: Rpc,
    private readonly clock: Clock,
  ) {}

  open(key: string, filter: SubscriptionFilter, timeoutMs: number): Promise<Attempt> {
    const known = this.streams.get(key);
    if (known) return known.opened;
    const stop = new AbortController();
    const opened = this.client.listen(filter, { signal: stop.signal, timeout: timeoutMs }).then(
      ({ closed }) => {
        void closed.then(() => this.reconnect(stop.signal));
        return answered();
      },
      (error: unknown) => {
        if (!stop.signal.aborted) this.streams.delete(key);
        return failureOf(error);
      },
    );
    this.streams.set(key, { stop, opened });
    return opened;
  }

  close(key: string): Attempt {
    this.streams.get(key)?.stop.abort();
    this.streams.delete(key);
    return answered();
  }

  /** Changes are missed from here on. A new session reads the lists again and subscribes again. */
  private async reconnect(stopped: AbortSignal): Promise<void> {
    if (this.rpc.endReason !== undefined) return;
    await sleep(this.clock, RECONNECT_DELAY_MS, stopped);
    if (!stopped.aborted) this.rpc.ended("its notification stream ended", true);
  }
}
