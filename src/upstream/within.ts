import type { Clock } from "../base/clock.js";

/** What `work` resolves to, or undefined if the time runs out or `signal` aborts first. The work goes on. */
export function within<T>(
  clock: Clock,
  limitMs: number,
  work: Promise<T>,
  signal?: AbortSignal,
): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) return resolve(undefined);
    const giveUp = (): void => finish(undefined);
    const finish = (value: T | undefined): void => {
      cancel();
      signal?.removeEventListener("abort", giveUp);
      resolve(value);
    };
    const cancel = clock.after(limitMs, giveUp);
    signal?.addEventListener("abort", giveUp);
    work.then(finish, reject);
  });
}
