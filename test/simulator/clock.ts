import { setImmediate as turn } from "node:timers/promises";
import type { Clock } from "../../src/base/clock.js";

interface Timer {
  at: number;
  action: (() => void) | undefined;
}

/** Runs one timer at a time, and all that it sets off, so that the order of events depends on nothing real. */
export class FakeClock implements Clock {
  /** Latest first. */
  private readonly timers: Timer[] = [];
  private nowMs = Date.UTC(2025, 0, 1);
  private jumpedMs = 0;
  private held: Promise<unknown> | undefined;

  now(): number {
    return this.nowMs;
  }

  after(delayMs: number, action: () => void): () => void {
    const timer: Timer = { at: this.nowMs + Math.max(0, Math.ceil(delayMs)), action };
    this.timers.splice(this.timers.findLastIndex(({ at }) => at > timer.at) + 1, 0, timer);
    return () => (timer.action = undefined);
  }

  /** Time passes and nothing runs, as on a suspended machine. What fell due meanwhile then runs late, in order. */
  jump(ms: number): void {
    this.nowMs += ms;
    this.jumpedMs += ms;
  }

  /** Stops time for work that takes real time, such as loading a module. */
  stopFor<T>(work: Promise<T>): Promise<T> {
    this.held = work.catch(() => undefined);
    return work;
  }

  async runUntil(work: Promise<void>, maxMs: number): Promise<void> {
    let done = false;
    const ended = work.finally(() => (done = true));
    ended.catch(() => undefined);
    for (const until = this.nowMs + maxMs; ;) {
      await turn();
      if (this.held) {
        const held = this.held;
        this.held = undefined;
        await held;
        continue;
      }
      if (done) return ended;
      let timer = this.timers.pop();
      while (timer && !timer.action) timer = this.timers.pop();
      if (!timer || timer.at > until + this.jumpedMs) throw new Error("the simulation does not come to an end");
      this.nowMs = Math.max(this.nowMs, timer.at);
      timer.action?.();
    }
  }
}
