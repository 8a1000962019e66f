import { cut } from "../base/visible.js";
import type { RunFinding } from "../model/run.js";
import type { FaultRates } from "./faults.js";
import { type Arm, type AttemptResult, FAILURE_KINDS, type FailureKind } from "./results.js";
import { type Score, score } from "./score.js";

/** What `--json` prints. The figures at the top are those with the guard on. */
export type Report = Score & {
  trial: string;
  note: string | null;
  faults: FaultRates | null;
  baseline: Score | null;
  attempts: AttemptResult[];
};

export function buildReport(about: Pick<Report, "trial" | "note" | "faults">, attempts: AttemptResult[]): Report {
  const of = (arm: Arm): AttemptResult[] => attempts.filter((attempt) => attempt.arm === arm);
  const baseline = of("baseline");
  return { ...about, ...score(of("guarded")), baseline: baseline.length > 0 ? score(baseline) : null, attempts };
}

export const ARM_TITLES: Record<Arm, string> = { baseline: "Guard off", guarded: "Guard on" };

export const FAILURE_TITLES: Record<FailureKind, string> = {
  wrong_value: "Wrong value",
  missing_effect: "Missing effect",
  extra_effect: "Extra effect",
  unrecovered_tool_error: "Unrecovered tool error",
  no_action: "No action",
  did_not_finish: "Crashed or timed out",
};

/** The arms in the order in which they are shown. */
export function armsOf(report: Report): { arm: Arm; score: Score }[] {
  const guarded = { arm: "guarded", score: report } as const;
  return report.baseline ? [{ arm: "baseline", score: report.baseline }, guarded] : [guarded];
}

/** A figure, and a remark beside it. */
export type Cell = [figure: string, remark?: string];
export type Section = { title: string; rows: { label: string; cells: Cell[] }[] };

export const percent = (fraction: number): string => `${Number((fraction * 100).toFixed(1))}%`;
export const dollars = (amount: number): string => `$${amount.toFixed(amount > 0 && amount < 1 ? 4 : 2)}`;

/** The figures as the terminal and the page both show them: a cell for each arm. */
export function sectionsOf(report: Report): Section[] {
  const scores = armsOf(report).map((arm) => arm.score);
  const row = (label: string, cell: (score: Score) => Cell): Section["rows"][number] => ({
    label,
    cells: scores.map(cell),
  });
  const ofTasks = (share: number, { tasks }: Score): Cell => [
    percent(share),
    `${Math.round(share * tasks.length)} of ${tasks.length}`,
  ];
  const cost = (amount: number | null): Cell => [amount === null ? "–" : dollars(amount)];
  const costs = [
    row("All attempts", ({ cost_usd, attempts_with_cost, total }) => [
      cost(cost_usd)[0],
      attempts_with_cost < total ? `${total - attempts_with_cost} gave none` : "",
    ]),
    row("Per success", (one) => cost(one.cost_per_success)),
    row("Per dependable task", (one) => cost(one.cost_per_dependable_task)),
  ];
  const tally = (label: string, kinds: readonly FailureKind[]): Section["rows"][number] =>
    row(label, (score) => {
      const sum = (key: "count" | "clean"): number => kinds.reduce((n, kind) => n + score.failures[kind][key], 0);
      return [`${sum("count")}`, sum("count") > 0 ? `${sum("clean")} clean` : ""];
    });
  const seen = FAILURE_KINDS.filter((kind) => scores.some((one) => one.failures[kind].count > 0));
  const failures = seen.map((kind) => tally(FAILURE_TITLES[kind], [kind]));
  if (seen.length > 1) failures.push(tally("All failures", seen));
  if (seen.length > 0)
    failures.push(
      row("Left something changed", (one) => [`${one.failed_with_changes}`, `of ${one.total - one.passed}`]),
    );
  return [
    {
      title: "Dependability",
      rows: [
        row("pass@1 (95% interval)", (one) => [percent(one.pass_at_1), one.pass_at_1_interval.map(percent).join("–")]),
        row("Tasks passed at least once", (one) => ofTasks(one.pass_any, one)),
        row("Tasks passed every time", (one) => ofTasks(one.pass_all, one)),
      ],
    },
    { title: "Cost", rows: scores.some((one) => one.cost_usd !== null) ? costs : [] },
    { title: "Failures (clean: no error seen)", rows: failures },
  ].filter(({ rows }) => rows.length > 0);
}

const ENDINGS = {
  exited: [],
  silent: ["The agent called no tool and printed nothing."],
  crashed: ["The agent exited with an error."],
  timed_out: ["The agent ran out of time."],
};

export function reasonsOf({ ending, findings }: AttemptResult): string[] {
  return [...ENDINGS[ending], ...findings.map(withValues)];
}

function withValues({ kind, message, record = "", path, expected, actual }: RunFinding): string {
  if (kind !== "end_state" || expected === undefined || actual === undefined) return message;
  const [wanted, found] = [expected, actual].map((value) => cut(JSON.stringify(value), 300));
  return `${message} (${path ? `${path} of ` : ""}${record}: expected ${wanted}, actual ${found})`;
}
