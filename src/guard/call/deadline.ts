import type { Clock } from "../../base/clock.js";
import type { Peer } from "../../base/mcp.js";

/** A request's time limit. It stands still while the user is being asked a question. */
export class Deadline {
  readonly startedAt: number;
  /** Kept back for storing the outcome and answering. */
  private readonly marginMs: number;
  private endMs: number;
  private pauses = 0;
  private pausedAt = 0;
  private timedOut = false;

  constructor(
    private readonly clock: Clock,
    limitMs: number,
  ) {
    this.marginMs = Math.min(500, limitMs / 10);
    this.startedAt = clock.now();
    this.endMs = this.startedAt + limitMs - this.marginMs;
  }

  /** When the steps must be done. */
  get untilMs(): number {
    return this.endMs;
  }

  get paused(): boolean {
    return this.pauses > 0;
  }

  /** The agent has been told that time ran out, so its call must not be sent any more. */
  get missed(): boolean {
    return this.timedOut;
  }

  /**
   * Each step keeps to the deadline by itself. This answers all the same if one cannot, such as a write to a stuck store;
   * the step goes on, and a call that has not left by then never will.
   */
  race<T>(work: Promise<T>, fallback: () => T): Promise<T> {
    const { clock } = this;
    const leftMs = (): number => this.endMs + this.marginMs * 0.8 - clock.now();
    return new Promise((resolve, reject) => {
      const check = (): void => {
        this.timedOut = !this.paused && leftMs() <= 1;
        if (this.timedOut) resolve(fallback());
        else cancel = clock.after(Math.max(leftMs(), 100), check);
      };
      let cancel = clock.after(leftMs(), check);
      work.then(resolve, reject).finally(() => cancel());
    });
  }

  /** The client, with the time that it spends on a question not counted. */
  pausingFor(peer: Peer): Peer {
    return {
      capabilities: peer.capabilities,
      wantsProgress: peer.wantsProgress,
      notify: (method, params) => peer.notify(method, params),
      ask: (method, params, key) => {
        if (this.pauses++ === 0) this.pausedAt = this.clock.now();
        return peer.ask(method, params, key).finally(() => {
          if (--this.pauses === 0) this.endMs += this.clock.now() - this.pausedAt;
        });
      },
    };
  }
}
