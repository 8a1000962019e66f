import type { Clock } from "../../base/clock.js";
import type { InFlight } from "../../base/in-flight.js";
import type { Peer } from "../../base/mcp.js";
import type { Id } from "../../mcp/json-rpc.js";
import type { Attempt } from "../connection.js";
import { within } from "../within.js";
import type { Countdown } from "./countdown.js";

/** A request that is waiting for its reply. */
export interface Pending {
  readonly method: string;
  readonly peer: Peer | undefined;
  readonly countdown: Countdown;
  readonly ended: Promise<Attempt>;
  settle(attempt: Attempt): void;
}

/** The requests during which a server does a caller's work, and so may log or ask. */
const WORK = new Set(["tools/call", "resources/read", "prompts/get"]);
/** How long a server may go on with a request after it was cancelled. */
const CANCELLED_GRACE_MS = 5000;
const NARROWING_MS = 2000;

/** Works out whose call a message belongs to when the link does not say. It deduces, and never guesses. */
export class Callers {
  private abandoned: { peer: Peer | undefined; untilMs: number }[] = [];

  constructor(
    private readonly pending: InFlight<Id, Pending>,
    private readonly clock: Clock,
  ) {}

  abandon({ method, peer }: Pending): void {
    if (WORK.has(method))
      this.abandoned = [...this.lingering(), { peer, untilMs: this.clock.now() + CANCELLED_GRACE_MS }];
  }

  idle(): boolean {
    return this.working().length === 0 && this.lingering().length === 0;
  }

  /** The one call that a message can be from. */
  only(): Pending | undefined {
    const [first, second] = this.working();
    return first && !second && this.isClear(first) ? first : undefined;
  }

  /** A call that asks waits for its answer, so once all the others have been answered, it is the one left. */
  async asker(): Promise<Pending | undefined> {
    const suspects = new Set(this.working());
    const clear = [...suspects].filter((suspect) => this.isClear(suspect));
    const narrowed = new Promise<void>((resolve) => {
      if (suspects.size <= 1) resolve();
      for (const suspect of suspects) {
        void suspect.ended.then(({ end }) => {
          if (end === "answered" || end === "rpc_error") suspects.delete(suspect);
          if (suspects.size <= 1) resolve();
        });
      }
    });
    await within(this.clock, NARROWING_MS, narrowed);
    return suspects.size === 1 ? clear.find((suspect) => suspects.has(suspect)) : undefined;
  }

  private working(): Pending[] {
    return this.pending.values().filter(({ method }) => WORK.has(method));
  }

  private lingering(): Callers["abandoned"] {
    return this.abandoned.filter(({ untilMs }) => untilMs > this.clock.now());
  }

  /** No other client's abandoned call may still be running. The calls of one session share its capabilities object. */
  private isClear({ peer }: Pending): boolean {
    return this.lingering().every((other) => other.peer?.capabilities === peer?.capabilities);
  }
}
