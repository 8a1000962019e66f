import type { Clock } from "../../base/clock.js";

const MIN_CONCURRENCY = 64;
/** How far each write's time moves the average. */
const SMOOTHING = 0.1;

export interface AdmissionRequest {
  upstream: string;
  /** Its first lock. Writes to one record run one after another. */
  record: string | undefined;
  untilMs: number;
}

export type Admitted = { release(): void };
export type Shed = { retryAfterMs: number };

interface Lane {
  running: number;
  limit: number;
  /** How long a write takes once it has its locks; 0 until one has finished. */
  averageMs: number;
  waiting: { untilMs: number; settle(shed?: Shed): void }[];
}

/**
 * Sheds load early. Each upstream runs a limited number of writes at once, and the rest wait in memory, unsent. A write
 * that the queue ahead of it would keep from finishing in time is refused at once. The limit grows while writes are
 * quick, and shrinks when they slow each other down.
 */
export class Admission {
  private readonly lanes = new Map<string, Lane>();
  private readonly fastestMs = new Map<string, number>();
  private readonly perRecord = new Map<string, number>();

  constructor(
    private readonly clock: Clock,
    private readonly deadlineMs: number,
  ) {}

  async enter({ upstream, record, untilMs }: AdmissionRequest): Promise<Admitted | Shed> {
    const lane = this.laneOf(upstream);
    const ahead = record === undefined ? 0 : (this.perRecord.get(record) ?? 0);
    // It will wait for its record, so it takes no place that a write to another record could use.
    if (ahead > 0) return this.tooLate(lane, ahead, untilMs) ?? this.admitted(record);
    if (lane.running < lane.limit) lane.running += 1;
    else {
      const shed =
        this.tooLate(lane, (lane.waiting.length + 1) / lane.limit, untilMs) ??
        (await new Promise<Shed | undefined>((settle) => lane.waiting.push({ untilMs, settle })));
      if (shed) return shed;
    }
    return this.admitted(record, lane);
  }

  /** Notes how long a write took, from having its locks to its stored outcome. */
  observe(upstream: string, tool: string, tookMs: number): void {
    const lane = this.laneOf(upstream);
    const fastestMs = Math.min(tookMs, this.fastestMs.get(tool) ?? Infinity);
    this.fastestMs.set(tool, fastestMs);
    lane.averageMs += (tookMs - lane.averageMs) * (lane.averageMs === 0 ? 1 : SMOOTHING);
    const congested = tookMs > Math.max(2 * fastestMs, this.deadlineMs / 8);
    if (congested) lane.limit = Math.max(MIN_CONCURRENCY, lane.limit - 1);
    else if (lane.waiting.length > 0) lane.limit += 0.25;
  }

  private admitted(record: string | undefined, lane?: Lane): Admitted {
    const count = (change: number): void => {
      if (record === undefined) return;
      const total = (this.perRecord.get(record) ?? 0) + change;
      if (total > 0) this.perRecord.set(record, total);
      else this.perRecord.delete(record);
    };
    count(1);
    let released = false;
    return {
      release: () => {
        if (released) return;
        released = true;
        count(-1);
        if (lane) this.leave(lane);
      },
    };
  }

  private leave(lane: Lane): void {
    const { waiting } = lane;
    lane.running -= 1;
    for (let last = waiting.at(-1); last; last = waiting.at(-1)) {
      const shed = this.tooLate(lane, waiting.length / lane.limit, last.untilMs);
      if (!shed) break;
      waiting.pop()?.settle(shed);
    }
    for (let next; lane.running < lane.limit && (next = waiting.shift());) {
      const shed = this.tooLate(lane, 0, next.untilMs);
      if (!shed) lane.running += 1;
      next.settle(shed);
    }
  }

  /** `rounds` is how many writes' time must pass before it can begin. It then needs its own, and as much to spare. */
  private tooLate({ averageMs }: Lane, rounds: number, untilMs: number): Shed | undefined {
    const waitMs = rounds * averageMs;
    const ownMs = Math.min(2 * averageMs, this.deadlineMs / 2);
    return this.clock.now() + waitMs + ownMs < untilMs
      ? undefined
      : { retryAfterMs: Math.ceil((waitMs + 1) / 1000) * 1000 };
  }

  private laneOf(upstream: string): Lane {
    const lane = this.lanes.get(upstream) ?? { running: 0, limit: MIN_CONCURRENCY, averageMs: 0, waiting: [] };
    this.lanes.set(upstream, lane);
    return lane;
  }
}
