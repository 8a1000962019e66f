import type { Clock } from "../../base/clock.js";

/** A timeout that stands still while a person is being asked something. */
export class Countdown {
  private cancel: (() => void) | undefined;
  private startedAtMs = 0;
  private pauses = 0;

  constructor(
    private readonly clock: Clock,
    private leftMs: number,
    private readonly expire: () => void,
  ) {
    this.run();
  }

  async during<T>(work: Promise<T>): Promise<T> {
    this.stop();
    try {
      return await work;
    } finally {
      if (--this.pauses === 0) this.run();
    }
  }

  stop(): void {
    if (this.pauses++ > 0) return;
    this.cancel?.();
    this.leftMs -= this.clock.now() - this.startedAtMs;
  }

  private run(): void {
    this.startedAtMs = this.clock.now();
    if (this.leftMs !== Infinity) this.cancel = this.clock.after(this.leftMs, this.expire);
  }
}
