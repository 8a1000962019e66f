import type { EndState, Limit, Policy, Rule } from "../config/rulebook.js";

type Item = Rule | Limit | EndState;

export interface RuleCoverage {
  file: string;
  line: number | undefined;
  id: string;
  kind: "rule" | "limit" | "end_state";
  /** How many cases saw it fire, and how many saw it apply and not fire. */
  fired: number;
  quiet: number;
  covered: boolean;
}

export interface CoverageReport {
  percent: number;
  rules: RuleCoverage[];
}

/** One case's view of one rule. A rule that could not be evaluated has none. */
export type Sighting = { policy: Policy; item: Item; fired: boolean };

/** A policy that several test files load is counted once. */
export function coverageOf(policies: readonly Policy[], sightings: readonly Sighting[]): CoverageReport {
  const tally = new Map<string, number>();
  for (const { policy, item, fired } of sightings) {
    const key = keyOf(policy, item, fired);
    tally.set(key, (tally.get(key) ?? 0) + 1);
  }
  const rules = [...new Map(policies.map((policy) => [policy.file, policy])).values()].flatMap((policy) =>
    [...policy.rules, ...policy.limits, ...policy.endState].map((item): RuleCoverage => {
      const [fired = 0, quiet = 0] = [true, false].map((each) => tally.get(keyOf(policy, item, each)));
      const kind = kindOf(item);
      const alwaysFires = kind === "rule" && !item.when;
      const covered = fired > 0 && (quiet > 0 || alwaysFires);
      return { file: policy.file, line: item.at?.line, id: item.id, kind, fired, quiet, covered };
    }),
  );
  // Rounded down, so that 100 means all.
  const percent = rules.length
    ? Math.floor((1000 * rules.filter(({ covered }) => covered).length) / rules.length) / 10
    : 100;
  return { percent, rules };
}

function kindOf(item: Item): RuleCoverage["kind"] {
  return "require" in item ? "end_state" : "max" in item ? "limit" : "rule";
}

function keyOf(policy: Policy, item: Item, fired: boolean): string {
  return JSON.stringify([policy.file, kindOf(item), item.id, fired]);
}
