import { type AttemptResult, FAILURE_KINDS, type FailureKind } from "./results.js";

export type Score = {
  passed: number;
  total: number;
  pass_at_1: number;
  /** Wilson's 95% interval. */
  pass_at_1_interval: [number, number];
  pass_any: number;
  pass_all: number;
  /** Null if no attempt reported a cost; a ratio is also null if there is nothing to divide by. */
  cost_usd: number | null;
  cost_per_success: number | null;
  cost_per_dependable_task: number | null;
  attempts_with_cost: number;
  failures: Record<FailureKind, { count: number; clean: number }>;
  /** How many failed attempts left anything changed. */
  failed_with_changes: number;
  tasks: { id: string; passed: number; total: number }[];
};

type Scored = Pick<AttemptResult, "task" | "passed" | "failure" | "cost_usd"> &
  Partial<Pick<AttemptResult, "left_changed">>;

const Z_95 = 1.959964;

/** Unlike the normal approximation, it is still valid at 0 of 20 and 20 of 20. */
export function wilson(passed: number, total: number): [number, number] {
  const centre = passed + Z_95 ** 2 / 2;
  const spread = Z_95 * Math.sqrt((passed * (total - passed)) / total + Z_95 ** 2 / 4);
  const scale = total + Z_95 ** 2;
  return [passed === 0 ? 0 : (centre - spread) / scale, passed === total ? 1 : (centre + spread) / scale];
}

/** The figures of one arm. There must be at least one attempt. */
export function score(attempts: readonly Scored[]): Score {
  const countPassed = (some: readonly Scored[]): number => some.filter((attempt) => attempt.passed).length;
  const tasks = [...new Set(attempts.map(({ task }) => task))].map((id) => {
    const own = attempts.filter(({ task }) => task === id);
    return { id, passed: countPassed(own), total: own.length };
  });
  const passed = countPassed(attempts);
  const dependable = tasks.filter((task) => task.passed === task.total).length;
  const costs = attempts.flatMap(({ cost_usd }) => cost_usd ?? []);
  const cost = costs.length === 0 ? null : costs.reduce((sum, one) => sum + one);
  const costPer = (count: number): number | null => (cost === null || count === 0 ? null : cost / count);
  const failures = FAILURE_KINDS.map((kind) => {
    const own = attempts.filter(({ failure }) => failure?.kind === kind);
    return [kind, { count: own.length, clean: own.filter(({ failure }) => failure?.clean).length }];
  });
  return {
    passed,
    total: attempts.length,
    pass_at_1: passed / attempts.length,
    pass_at_1_interval: wilson(passed, attempts.length),
    pass_any: tasks.filter((task) => task.passed > 0).length / tasks.length,
    pass_all: dependable / tasks.length,
    cost_usd: cost,
    cost_per_success: costPer(passed),
    cost_per_dependable_task: costPer(dependable),
    attempts_with_cost: costs.length,
    failures: Object.fromEntries(failures) as Score["failures"],
    failed_with_changes: attempts.filter((attempt) => !attempt.passed && attempt.left_changed).length,
    tasks,
  };
}
