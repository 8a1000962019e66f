/** The options that both simulator scripts take. */
export const SEED_OPTIONS = {
  calls: { type: "string", default: "100000" },
  from: { type: "string", default: "1" },
  first: { type: "boolean", default: false },
  seed: { type: "string" },
} as const;

interface SeedReport {
  seed: number;
  calls: number;
  counts: Record<string, number>;
  breaches: readonly { promise: string; what: string; assuming?: string | undefined }[];
}

/** Runs seeds until there have been enough calls, prints the totals, and sets the exit code. */
export async function runSeeds(
  options: { calls: string; first: boolean; seed?: string | undefined },
  runNext: () => Promise<SeedReport>,
): Promise<void> {
  const counts: Record<string, number> = {};
  const excused: Record<string, number> = {};
  let [seeds, calls, violations] = [0, 0, 0];
  do {
    const report = await runNext();
    seeds++;
    calls += report.calls;
    for (const [what, count] of Object.entries(report.counts)) counts[what] = (counts[what] ?? 0) + count;
    for (const { promise, what, assuming } of report.breaches) {
      const kind = `${promise}, assuming that ${assuming}`;
      if (assuming) excused[kind] = (excused[kind] ?? 0) + 1;
      else violations++;
      if (!assuming || options.seed) console.log(`seed ${report.seed}: ${assuming ? kind : promise}: ${what}`);
    }
  } while (!options.seed && calls < Number(options.calls) && !(options.first && violations > 0));
  console.log(JSON.stringify({ seeds, calls, violations, outsideAssumptions: excused, counts }, null, 2));
  process.exitCode = violations > 0 ? 1 : 0;
}
