const CAPACITY = 30;
const EARNED_PER_SUCCESS = 0.2;
/** Time alone refills up to here, so that a quiet upstream can always be retried a little. */
const FLOOR = 5;
const REFILL_EVERY_MS = 1000;

/** Retries are earned by successes, so an outage is never multiplied. */
export class RetryBudget {
  private tokens = CAPACITY;
  private refilledAtMs = 0;

  earn(): void {
    this.tokens = Math.min(CAPACITY, this.tokens + EARNED_PER_SUCCESS);
  }

  spend(nowMs: number): boolean {
    const refill = Math.max(0, nowMs - this.refilledAtMs) / REFILL_EVERY_MS;
    this.tokens = Math.max(this.tokens, Math.min(FLOOR, this.tokens + refill));
    this.refilledAtMs = nowMs;
    if (this.tokens < 1) return false;
    this.tokens -= 1;
    return true;
  }
}
