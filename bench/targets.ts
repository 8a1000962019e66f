/** Prints a figure beside its target. A miss makes the benchmark exit 1. */
export function judge(what: string, figure: number, target: { atLeast: number } | { under: number }): void {
  const met = "atLeast" in target ? figure >= target.atLeast : figure < target.under;
  const wanted = "atLeast" in target ? `at least ${target.atLeast}` : `under ${target.under}`;
  console.log(`${met ? "met   " : "MISSED"} ${what}: ${Number(figure.toPrecision(3))} (${wanted})`);
  if (!met) process.exitCode = 1;
}
