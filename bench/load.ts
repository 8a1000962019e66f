import type { Session } from "./session.js";

const NOTES = 1000;
let count = 0;

export type Call = (session: Session) => Promise<void>;

export const read: Call = (session) => {
  const text = `hello ${++count}`;
  return session.call("echo", { text }, text);
};

/** Each one differs, so none is a repeat; and it goes round the notes, so each supersedes an earlier write. */
export const write: Call = (session) =>
  session.call("set_note", { id: `note-${++count % NOTES}`, text: `text ${count}` }, '"outcome":"verified"');

export interface Measure {
  perSecond: number;
  p50Ms: number;
  p99Ms: number;
}

/** Keeps one call under way on each connection until the time or the calls run out. */
export async function load(
  session: Session,
  call: Call,
  { connections = 1, forMs = Infinity, calls = Infinity },
): Promise<Measure> {
  const tookMs: number[] = [];
  const startMs = performance.now();
  let left = calls;
  const connection = async (): Promise<void> => {
    for (let atMs = startMs; atMs < startMs + forMs && left-- > 0; atMs = performance.now()) {
      await call(session);
      tookMs.push(performance.now() - atMs);
    }
  };
  await Promise.all(Array.from({ length: connections }, connection));
  const perSecond = (tookMs.length * 1000) / (performance.now() - startMs);
  return { perSecond, p50Ms: quantile(tookMs, 0.5), p99Ms: quantile(tookMs, 0.99) };
}

export function quantile(values: readonly number[], fraction: number): number {
  return Float64Array.from(values).sort()[Math.floor(values.length * fraction)] ?? NaN;
}

/**
 * Runs every measure once a round, so that a slow spell of the machine falls on all alike, and takes each figure's
 * median. A first round that is not counted warms the code up.
 */
export async function interleaved<Name extends string>(
  rounds: number,
  measures: Record<Name, () => Promise<Measure>>,
): Promise<Record<Name, Measure>> {
  const runs = Object.entries<() => Promise<Measure>>(measures).map(([name, run]) => ({
    name,
    run,
    all: [] as Measure[],
  }));
  for (let round = 0; round <= rounds; round++) {
    for (const { run, all } of runs) all.push(await run());
  }
  return Object.fromEntries(runs.map(({ name, all }) => [name, medianOf(all.slice(1))])) as Record<Name, Measure>;
}

export function medianOf(measures: readonly Measure[]): Measure {
  const median = (key: keyof Measure): number =>
    quantile(
      measures.map((each) => each[key]),
      0.5,
    );
  return { perSecond: median("perSecond"), p50Ms: median("p50Ms"), p99Ms: median("p99Ms") };
}
