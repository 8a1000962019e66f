import type { Paint } from "../base/paint.js";
import { cut, visible } from "../base/visible.js";
import type { BacktestReport, Example, Group } from "./backtest.js";

const MAX_DETAIL_LENGTH = 200;

export function backtestText(report: BacktestReport, paint: Paint): string {
  const { calls, same, changed, undecided, skipped, unpinned, groups } = report;
  if (calls === 0) return "There are no stored calls to replay.";
  const counts = [
    `${changed} would differ`,
    `${same} the same`,
    ...(undecided > 0 ? [`${undecided} undecided`] : []),
    ...(skipped > 0 ? [`${skipped} skipped (repeats, or ended before a verdict)`] : []),
  ];
  const caveat = `Not in readback.lock: ${unpinned.join(", ")}. A left-out argument was read as null, not as its schema's default.`;
  return [
    ...groups.map((group) => groupText(group, paint)),
    ...(unpinned.length > 0 && groups.length > 0 ? [paint("dim", caveat)] : []),
    `${callCount(calls)}: ${counts.join(", ")}`,
  ].join("\n\n");
}

function groupText({ tool, was, now, needs = [], count, calls }: Group, paint: Paint): string {
  const stance = ({ action, rules }: Group["was"]): string =>
    rules.length > 0 ? `${action} (${rules.join(", ")})` : action;
  const becomes = now ? stance(now) : `undecided: needs ${needs.join(", ")}, which was not stored`;
  return [
    paint(now ? "bold" : "yellow", visible(`${tool}  ${stance(was)} → ${becomes}  ${callCount(count)}`)),
    ...calls.flatMap(exampleLines),
    ...(count > calls.length ? [paint("dim", `  and ${count - calls.length} more`)] : []),
  ].join("\n");
}

function exampleLines({ id, at, agent, outcome, details }: Example): string[] {
  return [
    visible(`  ${id}  ${at}  ${agent}  ${outcome}`),
    ...details.map((detail) => `    ${cut(visible(detail), MAX_DETAIL_LENGTH)}`),
  ];
}

function callCount(count: number): string {
  return count === 1 ? "1 call" : `${count} calls`;
}
