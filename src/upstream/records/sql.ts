import { formatDuration } from "../../base/duration.js";
import type { Json } from "../../base/json.js";
import type { SqlUpstream } from "../../config/settings.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { type Failure, neverLeft, wordsOf } from "../attempt.js";
import type { Attempt, Health, RecordSource, RequestOptions } from "../connection.js";
import type { ConnectionDeps } from "../deps.js";
import { within } from "../within.js";

export interface Query {
  text: string;
  values: Json[];
  /** The most rows to read. */
  limit: number;
  timeoutMs: number;
}

/** Runs a query read-only, and stops it for real when its time is up or `signal` aborts. It never rejects. */
export interface Driver {
  run(query: Query, signal: AbortSignal): Promise<Json[] | Failure>;
  close(): Promise<void>;
}

const PROBE_TIMEOUT_MS = 8000;
const PROBE_EVERY_MS = 2000;

/** A database that is only read. */
export class SqlSource implements RecordSource {
  readonly kind = "sql";
  readonly name: string;
  private state: Health = { up: false, reason: "it has not answered yet" };
  private cancelProbe: (() => void) | undefined;
  private closed = false;

  constructor(
    private readonly settings: SqlUpstream,
    private readonly driver: Driver,
    private readonly deps: ConnectionDeps,
  ) {
    this.name = settings.name;
  }

  health = (): Health => this.state;

  async start(): Promise<void> {
    const attempt = await this.read("select 1", [], { timeoutMs: PROBE_TIMEOUT_MS, purpose: "lookup" });
    if (attempt.end !== "answered") this.markUnavailable(attempt);
  }

  close(): Promise<void> {
    this.closed = true;
    this.cancelProbe?.();
    return this.driver.close();
  }

  async read(text: string, values: Json[], { timeoutMs, signal }: RequestOptions): Promise<Attempt> {
    if (this.closed) return neverLeft("the proxy is stopping");
    const { maxRows } = this.settings;
    const stop = new AbortController();
    const running = this.driver.run({ text, values, limit: maxRows + 1, timeoutMs }, stop.signal);
    const rows = await within(this.deps.clock, timeoutMs, running, signal);
    if (rows === undefined) {
      stop.abort();
      return { end: "timed_out", detail: `the query was stopped after ${formatDuration(timeoutMs)}` };
    }
    if (!Array.isArray(rows)) {
      if (rows.end === "never_left") this.markUnavailable(rows);
      return rows;
    }
    this.state = { up: true };
    if (rows.length <= maxRows) return { end: "answered", result: { structuredContent: rows } };
    return { end: "lost", detail: `the query gave more than ${maxRows} rows (max_rows)`, unusable: true };
  }

  private markUnavailable(failure: Failure): void {
    if (this.closed) return;
    const reason = maskSecrets(wordsOf(failure), this.deps.secrets);
    if (this.state.up || this.state.reason !== reason)
      this.deps.log.warn({ upstream: this.name, reason }, "upstream unavailable");
    this.state = { up: false, reason };
    this.cancelProbe?.();
    this.cancelProbe = this.deps.clock.after(PROBE_EVERY_MS, () => void this.start());
  }
}
