import type { Charge } from "../policy/rules.js";

type Account = { total: number; shares: { atMs: number; amount: number }[]; expired: number };

/** What limits would have counted. Calls must come to it in the order of time. */
export class Ledger {
  private readonly accounts = new Map<string, Account>();
  private readonly diverged = new Set<string>();

  used(isolationKey: string, { key, windowMs }: Charge, atMs: number): number {
    const account = this.accounts.get(`${isolationKey} ${key}`);
    if (!account) return 0;
    for (let oldest; windowMs !== undefined && (oldest = account.shares[account.expired]); account.expired++) {
      if (oldest.atMs > atMs - windowMs) break;
      account.total -= oldest.amount;
    }
    if (account.expired > account.shares.length / 2) {
      account.shares.splice(0, account.expired);
      account.expired = 0;
      // Summed again, so that additions and subtractions leave no rounding error.
      account.total = account.shares.reduce((sum, { amount }) => sum + amount, 0);
    }
    return account.total;
  }

  spend(isolationKey: string, { key, amount, windowMs }: Charge, atMs: number): void {
    const account = this.accounts.get(`${isolationKey} ${key}`) ?? { total: 0, shares: [], expired: 0 };
    this.accounts.set(`${isolationKey} ${key}`, account);
    account.total += amount;
    if (windowMs !== undefined) account.shares.push({ atMs, amount });
  }

  /** From here on, what the store recorded of this total is no longer what it would have been. */
  diverge(isolationKey: string, key: string): void {
    this.diverged.add(`${isolationKey} ${key}`);
  }

  hasDiverged(isolationKey: string, key: string): boolean {
    return this.diverged.has(`${isolationKey} ${key}`);
  }
}
