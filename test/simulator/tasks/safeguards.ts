/** As in ../safeguards.ts, for scripts/simulate-tasks.ts to catch. */
export const TASK_SAFEGUARDS: [name: string, file: string, text: string, without: string][] = [
  ["an undo compares first", "guard/undo/plan.ts", "if (conflicts([]).length === 0)", "if (true)"],
  ["an undo keeps others' fields", "verify/undo/plan.ts", "putBack(evidence.before, now, paths)", "evidence.before"],
  ["an undo is sent once", "guard/call/send.ts", "entry.idempotent && !context.undo", "entry.idempotent"],
  ["a deferred call needs a pass", "guard/runs/deferred.ts", "if (!checked.passed)", "if (false)"],
  ["a deferred call is dropped on expiry", "guard/runs/deferred.ts", "if (run.expired)", "if (false)"],
  ["a deferred call stops the rest", "guard/runs/deferred.ts", "if (!isSuccess(call.outcome))", "if (false)"],
];
