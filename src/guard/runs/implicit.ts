import { LRUCache } from "lru-cache";
import { newId } from "../../base/random.js";
import type { Identity } from "../../model/receipt.js";
import type { Run } from "../../model/run.js";
import { findOpenRun, insertRun, saveRun } from "../../store/runs.js";
import type { GuardDeps } from "../deps.js";
import { hasExpired, rollOver, withIdleAt } from "./roll-over.js";

/** The run that an agent's calls fall into when they have no run token. */
export class ImplicitRuns {
  private readonly known = new LRUCache<string, { id: string; touchedAt: number; expiresAt: number }>({ max: 10_000 });
  private readonly touching = new Map<string, Promise<string>>();
  /** The store hears that a run is in use only this often, so a run ends up to this much later than `runs.idle`. */
  private readonly touchEveryMs: number;

  constructor(private readonly deps: GuardDeps) {
    this.touchEveryMs = Math.min(60_000, deps.settings.runs.idleMs / 10);
  }

  idFor(agent: Identity): string | Promise<string> {
    const cached = this.known.get(agent.id);
    const known = cached && this.deps.store.now() < cached.expiresAt ? cached : undefined;
    const ageMs = this.deps.clock.now() - (known?.touchedAt ?? -Infinity);
    if (known && ageMs < this.touchEveryMs) return known.id;
    const touched = this.touching.get(agent.id) ?? this.touch(agent);
    this.touching.set(agent.id, touched);
    if (!known || ageMs > this.deps.settings.runs.idleMs / 2) return touched;
    // It cannot have ended of idleness yet, so the call need not wait. The next one tries again if this fails.
    touched.catch(() => undefined);
    return known.id;
  }

  forget(agent: string): void {
    this.known.delete(agent);
  }

  private async touch(agent: Identity): Promise<string> {
    const { store, settings, random, clock } = this.deps;
    const touchedAt = clock.now();
    try {
      const { id, createdAt } = await store.write(async (tx) => {
        const idleAt = tx.now + settings.runs.idleMs + this.touchEveryMs;
        await tx.lock(`implicit:${agent.id}`);
        const open = await findOpenRun(tx, "implicit_for", agent.id);
        if (open && hasExpired(this.deps, open, tx.now)) return rollOver(this.deps, tx, open, idleAt);
        const run: Run = open ?? {
          id: newId("run", tx.now, random),
          agent: { id: agent.id, roles: agent.roles },
          openedBy: null,
          tokenHash: null,
          terms: {},
          state: "open",
          createdAt: tx.now,
          dueAt: null,
        };
        await (open ? saveRun : insertRun)(tx, withIdleAt(this.deps, run, idleAt));
        return run;
      });
      this.known.set(agent.id, { id, touchedAt, expiresAt: createdAt + settings.runs.expireMs });
      return id;
    } finally {
      this.touching.delete(agent.id);
    }
  }
}
