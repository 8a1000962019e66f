import type { Health } from "./connection.js";

const OPENS_AFTER = 20;
const PROBE_EVERY_MS = 500;
/** With no call to tell, an outage that old is no longer reported. */
const REMEMBER_MS = 30_000;

/**
 * Opens after a streak of failures with no sign of life, and any sign of life closes it.
 * It stops only the tools that failed in that streak, so one broken tool never takes the others down.
 */
export class Breaker {
  private streak = 0;
  private lastFailureMs = 0;
  /** For each tool that failed in this streak, when it may next be tried. */
  private readonly probeAtMs = new Map<string, number>();

  /** How long `tool` has to wait. With 0 it goes, and if the breaker is open it has taken the probe. */
  admit(tool: string, nowMs: number): number {
    const probeAtMs = this.isOpen() ? this.probeAtMs.get(tool) : undefined;
    if (probeAtMs === undefined) return 0;
    if (nowMs < probeAtMs) return probeAtMs - nowMs;
    this.probeAtMs.set(tool, nowMs + PROBE_EVERY_MS);
    return 0;
  }

  failed(tool: string, nowMs: number): void {
    this.streak += 1;
    this.lastFailureMs = nowMs;
    this.probeAtMs.set(tool, nowMs + PROBE_EVERY_MS);
  }

  alive(): void {
    if (this.streak === 0) return;
    this.streak = 0;
    this.probeAtMs.clear();
  }

  isOpen(): boolean {
    return this.streak >= OPENS_AFTER;
  }

  reason(): string {
    return `its last ${this.streak} requests failed, so the circuit breaker is open`;
  }

  health(nowMs: number): Health {
    return this.isOpen() && nowMs - this.lastFailureMs < REMEMBER_MS
      ? { up: false, reason: this.reason() }
      : { up: true };
  }
}
