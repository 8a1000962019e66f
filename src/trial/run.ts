import { resetBackend, runAttempt, type Slot, type AttemptContext } from "./attempt.js";
import type { Journal } from "./journal.js";
import type { Progress } from "./progress.js";
import { openProxy, type TrialProxy } from "./proxy.js";
import type { Arm, AttemptResult } from "./results.js";

/** Runs the attempts that the journal lacks, one at a time, since they share a backend. Returns them all, in order. */
export async function runTrial(
  arms: readonly Arm[],
  journal: Journal,
  around: AttemptContext,
  show: (progress: Progress) => void,
): Promise<AttemptResult[]> {
  const { trial, clock } = around;
  const numbers = Array.from({ length: trial.attempts }, (_, index) => index + 1);
  const slotsOf = (arm: Arm): Slot[] =>
    numbers.flatMap((attempt) => trial.tasks.map((task) => ({ arm, task, attempt })));
  const total = arms.length * trial.attempts * trial.tasks.length;
  const results: AttemptResult[] = [];
  const startedAt = clock.now();
  let ranNow = 0;

  for (const arm of arms) {
    let proxy: TrialProxy | undefined;
    try {
      for (const slot of slotsOf(arm)) {
        let result = journal.find(arm, slot.task.id, slot.attempt);
        if (!result) {
          const [done, failed] = [results.length, results.filter(({ passed }) => !passed).length];
          show({
            done,
            total,
            failed,
            leftMs: ranNow ? ((clock.now() - startedAt) / ranNow) * (total - done) : undefined,
          });
          await resetBackend(slot, around);
          // Started only now, because an upstream may need what the first reset creates.
          proxy ??= await openProxy(trial, arm);
          journal.add((result = await runAttempt(slot, proxy, around)));
          ranNow++;
        }
        results.push(result);
      }
    } finally {
      await proxy?.close();
    }
  }
  return results;
}
