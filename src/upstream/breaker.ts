import type { Health } from "./provider.js";

const OPENS_AFTER = 20;
const PROBE_EVERY_MS = 500;
const MAX_PROBE_WAIT_MS = 30_000;
/** With no call to tell, an outage that old is no longer reported. */
const REMEMBER_MS = 30_000;

interface Streak {
  failures: number;
  sinceMs: number;
  probeAtMs: number;
  /** A failed probe leaves a write in doubt, so probes get rarer as the outage goes on. */
  costly: boolean;
}

/**
 * A circuit breaker for each tool. A tool's opens after a streak of its own failures, or when it fails within such a
 * streak of the whole upstream. Only that tool's own sign of life ends its streak, so lookups that work never hide an
 * outage of writes, and one broken tool never takes the others down.
 */
export class Breaker {
  private upstreamFailures = 0;
  private readonly streaks = new Map<string, Streak>();

  /** How long `tool` has to wait. With 0 it goes, and if its breaker is open it has taken the probe. */
  admit(tool: string, nowMs: number): number {
    const streak = this.streaks.get(tool);
    if (!streak || !this.isOpen(tool)) return 0;
    if (nowMs < streak.probeAtMs) return streak.probeAtMs - nowMs;
    streak.probeAtMs = nextProbe(streak, nowMs);
    return 0;
  }

  failed(tool: string, nowMs: number, costly: boolean): void {
    const streak = this.streaks.get(tool) ?? { failures: 0, sinceMs: nowMs, probeAtMs: 0, costly };
    if (!this.isOpen(tool)) streak.sinceMs = nowMs;
    this.streaks.set(tool, Object.assign(streak, { failures: streak.failures + 1, costly }));
    streak.probeAtMs = nextProbe(streak, nowMs);
    this.upstreamFailures += 1;
  }

  alive(tool: string): void {
    this.upstreamFailures = 0;
    this.streaks.delete(tool);
  }

  isOpen(tool: string): boolean {
    const failures = this.streaks.get(tool)?.failures;
    return failures !== undefined && Math.max(failures, this.upstreamFailures) >= OPENS_AFTER;
  }

  reason(tool: string): string {
    const failures = Math.max(this.streaks.get(tool)?.failures ?? 0, this.upstreamFailures);
    return `the last ${failures} requests failed, so the circuit breaker of ${tool} is open`;
  }

  health(nowMs: number): Health {
    for (const [tool, { probeAtMs }] of this.streaks)
      if (this.isOpen(tool) && nowMs - probeAtMs < REMEMBER_MS) return { up: false, reason: this.reason(tool) };
    return { up: true };
  }
}

function nextProbe({ sinceMs, costly }: Streak, nowMs: number): number {
  const backoffMs = costly ? Math.min(MAX_PROBE_WAIT_MS, Math.ceil((nowMs - sinceMs) / 4)) : 0;
  return nowMs + Math.max(PROBE_EVERY_MS, backoffMs);
}
