import type { Clock } from "../../base/clock.js";
import type { Log } from "../../base/log.js";
import { messageOf } from "../../base/problem.js";
import { renewLeases } from "../../store/calls.js";
import type { Store } from "../../store/store.js";

/** How long after a process dies its calls are taken over. */
export const LEASE_MS = 10_000;
const RENEW_EVERY_MS = 2500;

export class LeaseLost extends Error {
  constructor() {
    super("its lease had passed to another process");
  }
}

/** Renews the leases of the calls that this process is working on. */
export class Leases {
  private readonly owners = new Map<string, string>();
  private cancel: (() => void) | undefined;

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  async during<T>(id: string, owner: string, work: () => Promise<T>): Promise<T> {
    this.owners.set(id, owner);
    this.cancel ??= this.clock.after(RENEW_EVERY_MS, () => this.renew());
    try {
      return await work();
    } finally {
      if (this.owners.get(id) === owner) this.owners.delete(id);
    }
  }

  holds(id: string, owner: string | null): boolean {
    return this.owners.get(id) === owner;
  }

  stop(): void {
    this.cancel?.();
  }

  private renew(): void {
    this.cancel = undefined;
    if (this.owners.size === 0) return;
    this.cancel = this.clock.after(RENEW_EVERY_MS, () => this.renew());
    this.renewAll().catch((error: unknown) => this.log.warn({ error: messageOf(error) }, "could not renew leases"));
  }

  private async renewAll(): Promise<void> {
    const write = (leases: { id: string; owner: string }[], skipLocked: boolean): Promise<Set<string>> =>
      this.store.write((tx) => renewLeases(tx, leases, tx.now + LEASE_MS, skipLocked), { urgent: true });
    const leases = [...this.owners].map(([id, owner]) => ({ id, owner }));
    const renewed = await write(leases, true);
    for (const lease of leases) {
      if (!renewed.has(lease.id) && this.holds(lease.id, lease.owner)) await write([lease], false);
    }
  }
}
