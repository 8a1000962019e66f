import { LRUCache } from "lru-cache";
import type { Clock } from "../../base/clock.js";

const MAX_IDENTITIES = 100_000;

/** A token bucket for each identity, with a burst of one second's requests. */
export class RateLimiter {
  readonly #buckets = new LRUCache<string, { tokens: number; atMs: number }>({ max: MAX_IDENTITIES });

  constructor(
    readonly perSecond: number,
    private readonly clock: Clock,
  ) {}

  admits(identity: string): boolean {
    const atMs = this.clock.now();
    const full = Math.max(1, this.perSecond);
    const last = this.#buckets.get(identity) ?? { tokens: full, atMs };
    const tokens = Math.min(full, last.tokens + (Math.max(0, atMs - last.atMs) / 1000) * this.perSecond);
    this.#buckets.set(identity, { tokens: tokens >= 1 ? tokens - 1 : tokens, atMs });
    return tokens >= 1;
  }
}
