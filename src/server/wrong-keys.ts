import { type Clock, sleep } from "../base/clock.js";
import type { Log } from "../base/log.js";
import { WindowCounts } from "../base/window-counts.js";
import { HttpRefusal } from "./http-refusal.js";

const WINDOW_MS = 60_000;
const MAX_PER_ADDRESS = 20;
const MAX_LOG_LINES = 200;
const THROTTLED_DELAY_MS = 50;

/** Where a credential was presented, and by which address. */
export type Source = { endpoint: "mcp" | "api" | "console" | "slack"; address: string };

/**
 * Logs, counts and throttles wrong keys. Only a key that has been checked comes here, so a right one is never
 * throttled: behind a load balancer, everyone has the address of whoever is guessing.
 */
export class WrongKeys {
  readonly #failures: WindowCounts;
  readonly #lines: WindowCounts;

  constructor(
    private readonly clock: Clock,
    private readonly log: Log,
    private readonly count: (endpoint: Source["endpoint"]) => void,
  ) {
    this.#failures = new WindowCounts(clock, WINDOW_MS);
    this.#lines = new WindowCounts(clock, WINDOW_MS);
  }

  /** Returns `refusal`, or a 429 once the address has sent too many. The key is never logged: it may be nearly right. */
  async record(source: Source, refusal: HttpRefusal): Promise<HttpRefusal> {
    const failures = this.#failures.add(source.address);
    this.count(source.endpoint);
    if (failures <= MAX_PER_ADDRESS) {
      this.#warn(source, {}, "authentication failed: wrong key");
      return refusal;
    }
    if (failures === MAX_PER_ADDRESS + 1) this.#warn(source, {}, "too many wrong keys; throttling this address");
    const seconds = Math.ceil(this.#failures.remainingMs / 1000);
    await sleep(this.clock, THROTTLED_DELAY_MS);
    return new HttpRefusal(429, `Too many wrong keys from this address. Check the key, or retry in ${seconds} s.`, {
      "retry-after": String(seconds),
    });
  }

  /** A token that is refused for what it says is no guess, and its client needs the 401 to fetch a new one. */
  recordRefusedToken(source: Source, why: string): void {
    this.count(source.endpoint);
    if (this.#failures.add(`token ${source.address}`) <= MAX_PER_ADDRESS)
      this.#warn(source, { why }, "authentication failed: token refused");
  }

  #warn({ endpoint, address }: Source, fields: object, message: string): void {
    if (this.#lines.add("all") <= MAX_LOG_LINES) this.log.warn({ endpoint, from: address, ...fields }, message);
  }
}
