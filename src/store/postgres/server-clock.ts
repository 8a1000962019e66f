import type { Clock } from "../../base/clock.js";

const TOLERANCE_MS = 250;

/** The server's clock, known without asking: ours, corrected by what each transaction shows. */
export class ServerClock {
  private offsetMs = 0;

  constructor(private readonly local: Clock) {}

  now(): number {
    return this.local.now() + this.offsetMs;
  }

  /** Call it before a query, and what it returns with the time that the query read. True means that ours was far off. */
  startComparison(): (serverMs: number) => boolean {
    const sentAt = this.local.now();
    return (serverMs) => {
      // The server read its clock between then and now, so a slow answer never makes a good offset worse.
      const [least, most] = [Math.floor(serverMs - this.local.now()), Math.ceil(serverMs - sentAt)];
      const before = this.offsetMs;
      this.offsetMs = before < least || before > most ? least : before;
      return Math.abs(this.offsetMs - before) > TOLERANCE_MS;
    };
  }
}
