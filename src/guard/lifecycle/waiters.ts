import type { Clock } from "../../base/clock.js";
import type { Peer } from "../../base/mcp.js";

/** How often a waiting call looks at what other processes have done. */
export const POLL_MS = 100;

/** Lets whoever waits for a call know that it has moved on. It only saves polling: the store has the truth. */
export class CallWaiters {
  private readonly waiting = new Map<string, Set<() => void>>();
  private readonly clients = new Map<string, Peer[]>();

  constructor(private readonly clock: Clock) {}

  /** Notes that a client is waiting for `call`, until the function that is returned is called. */
  attend(call: string, peer: Peer): () => void {
    this.clients.set(call, [...(this.clients.get(call) ?? []), peer]);
    return () => {
      const others = this.clients.get(call)?.filter((other) => other !== peer) ?? [];
      if (others.length > 0) this.clients.set(call, others);
      else this.clients.delete(call);
    };
  }

  /** The client that came last to wait for `call` in this process, and so is the likeliest to stay. */
  latestPeer(call: string): Peer | undefined {
    return this.clients.get(call)?.at(-1);
  }

  wake(call: string): void {
    for (const wake of this.waiting.get(call) ?? []) wake();
  }

  /** Resolves when `call` is woken, or after `maxMs`. */
  next(call: string, maxMs: number): Promise<void> {
    return new Promise((resolve) => {
      const wakers = this.waiting.get(call) ?? new Set();
      const wake = (): void => {
        cancel();
        wakers.delete(wake);
        if (wakers.size === 0) this.waiting.delete(call);
        resolve();
      };
      const cancel = this.clock.after(maxMs, wake);
      this.waiting.set(call, wakers.add(wake));
    });
  }
}
