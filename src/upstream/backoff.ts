import type { Random } from "../base/random.js";

export type Backoff = { firstMs: number; maxMs: number };

/** Doubles with each failure. Half of it is left to chance, so that callers who failed together do not return together. */
export function backoffMs({ firstMs, maxMs }: Backoff, failures: number, random: Random): number {
  const fullMs = Math.min(maxMs, firstMs * 2 ** (failures - 1));
  return Math.round((fullMs * (1 + random.fraction())) / 2);
}
