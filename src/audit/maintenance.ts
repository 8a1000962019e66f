import type { KeyObject } from "node:crypto";
import { type Clock, sleep } from "../base/clock.js";
import type { Log } from "../base/log.js";
import { messageOf } from "../base/problem.js";
import type { Rulebook } from "../config/rulebook.js";
import type { Settings } from "../config/settings.js";
import { CALLER_KEY_MS } from "../model/call.js";
import { oldestPending } from "../store/audit-log.js";
import { pruneRecords } from "../store/prune.js";
import type { Store } from "../store/store.js";
import { HOUR_MS } from "../store/transaction.js";
import { checkpoint } from "./checkpoint.js";
import { pruneLog } from "./retention.js";
import { keyFileOf, signingKey } from "./signing.js";

const CHAIN_EVERY_MS = 450;

export interface MaintenanceDeps {
  settings: Settings;
  store: Store;
  clock: Clock;
  log: Log;
  registry: { readonly rulebook: Rulebook };
  stopping: AbortSignal;
}

/** Removes what is older than `retainMs`, except calls that a limit, a run's history or an idempotency key still needs. */
export async function prune(
  store: Store,
  retainMs: number,
  { rulebook, settings }: { rulebook: Rulebook; settings: Settings },
  key: KeyObject | undefined,
): Promise<{ entries: number; calls: number }> {
  const windows = rulebook.policies.flatMap(({ limits }) =>
    limits.map(({ per }) => (per === "run" ? 0 : per.windowMs)),
  );
  const entries = await pruneLog(store, store.now() - retainMs, key);
  const keptMs = Math.max(retainMs, CALLER_KEY_MS, settings.runs.expireMs, ...windows);
  return { entries, calls: await pruneRecords(store, store.now() - keptMs) };
}

/** Chains what a dead process left pending, signs the audit log at intervals and at shutdown, and prunes it. */
export class Maintenance {
  private key: KeyObject | undefined;
  private prunedAt = -Infinity;
  private cancel: (() => void) | undefined;
  private running: Promise<void> | undefined;
  private chaining: Promise<void> | undefined;

  constructor(private readonly deps: MaintenanceDeps) {}

  start(): void {
    const { settings, log } = this.deps;
    const file = keyFileOf(settings);
    if (file !== undefined) this.key = signingKey(file);
    else log.warn({}, "audit.key_file is not set, so the audit log is chained but not signed");
    this.wait();
    if (this.deps.store.kind === "postgres") this.chaining = this.keepChaining();
  }

  async stop(): Promise<void> {
    this.cancel?.();
    await Promise.all([this.running, this.chaining]);
    await this.sign().catch((error: unknown) => this.logFailure(error));
  }

  private async keepChaining(): Promise<void> {
    const { store, clock, log, stopping } = this.deps;
    let seen: number | undefined;
    for (; !stopping.aborted; await sleep(clock, CHAIN_EVERY_MS, stopping)) {
      try {
        const oldest = await oldestPending(store.db);
        // Whoever wrote it would have chained it by now.
        if (oldest !== undefined && oldest === seen) await store.chainAudit();
        seen = oldest;
      } catch (error) {
        log.error({ error: messageOf(error) }, "could not chain the audit log; its entries stay pending");
        await sleep(clock, 10 * CHAIN_EVERY_MS, stopping);
      }
    }
  }

  private wait(): void {
    const { clock, settings, stopping } = this.deps;
    if (stopping.aborted) return;
    this.cancel = clock.after(settings.audit.checkpointEveryMs, () => {
      this.running = this.round()
        .catch((error: unknown) => this.logFailure(error))
        .finally(() => this.wait());
    });
  }

  private async round(): Promise<void> {
    const { clock, settings, store, registry, log } = this.deps;
    await this.sign();
    const { retainMs } = settings.audit;
    if (retainMs === undefined || clock.now() - this.prunedAt < Math.min(HOUR_MS, retainMs)) return;
    this.prunedAt = clock.now();
    const pruned = await prune(store, retainMs, { rulebook: registry.rulebook, settings }, this.key);
    if (pruned.entries + pruned.calls > 0) log.info(pruned, "pruned");
  }

  /** Each checkpoint is logged too, which puts a copy wherever the logs go. */
  private async sign(): Promise<void> {
    if (!this.key) return;
    const { signed, fresh } = await checkpoint(this.deps.store, this.key);
    if (fresh) this.deps.log.info({ checkpoint: signed }, "audit checkpoint");
  }

  private logFailure(error: unknown): void {
    this.deps.log.error({ error: messageOf(error) }, "could not sign or prune the audit log");
  }
}
