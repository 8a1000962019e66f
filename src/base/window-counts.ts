import type { Clock } from "./clock.js";

const MAX_KEYS = 10_000;

/** Counts events by key, and starts again with each window. Keys past the bound share one count. */
export class WindowCounts {
  readonly #counts = new Map<string, number>();
  #endsAtMs = 0;

  constructor(
    private readonly clock: Clock,
    private readonly windowMs: number,
  ) {}

  get remainingMs(): number {
    return this.#endsAtMs - this.clock.now();
  }

  /** Returns the key's count in this window, this event included. */
  add(key: string): number {
    if (this.remainingMs <= 0) {
      this.#counts.clear();
      this.#endsAtMs = this.clock.now() + this.windowMs;
    }
    const slot = this.#counts.size < MAX_KEYS || this.#counts.has(key) ? key : "";
    const count = (this.#counts.get(slot) ?? 0) + 1;
    this.#counts.set(slot, count);
    return count;
  }
}
