import { HOUR_MS } from "../../store/transaction.js";
import type { Html } from "../html.js";
import { withQuery } from "../links.js";
import { choice, type Visit } from "../page.js";
import { tabs } from "./blocks.js";

const PERIODS = {
  "24h": { name: "24 hours", bars: 24, ticks: 6, barMs: HOUR_MS },
  "7d": { name: "7 days", bars: 28, ticks: 7, barMs: 6 * HOUR_MS },
  "30d": { name: "30 days", bars: 30, ticks: 6, barMs: 24 * HOUR_MS },
};
const KEYS = Object.keys(PERIODS) as (keyof typeof PERIODS)[];

export type Period = { key: string; name: string; bars: number; ticks: number; barMs: number; sinceMs: number };

/** Whole bars of the chart, the last of which is still filling. */
export function periodOf({ query, nowMs }: Visit): Period {
  return periodNamed(choice(query, "period", KEYS) ?? "24h", nowMs);
}

export function periodNamed(key: keyof typeof PERIODS, nowMs: number): Period {
  const { bars, barMs } = PERIODS[key];
  return { key, ...PERIODS[key], sinceMs: (Math.floor(nowMs / barMs) - bars + 1) * barMs };
}

export function periodTabs(path: string, current: Period): Html {
  return tabs(
    "Period",
    KEYS.map((period) => ({
      name: PERIODS[period].name,
      path: withQuery(path, { period }),
      current: period === current.key,
    })),
  );
}
