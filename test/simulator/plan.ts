import { WRITE_TOOLS } from "./actors.js";
import { ACCOUNTS, type Tool } from "./bank.js";
import type { Dice } from "./dice.js";
import { CALM, FATES, type Fault, type Weather } from "./faults.js";
import { type Hazards, SAFE } from "./machine.js";

const HOUR_MS = 3_600_000;

/** What a seed may add to its story. Each has its own dice, so a new one leaves the other draws as they were. */
export const TWISTS = [
  "misleading reads",
  "hang-ups",
  "reloads",
  "outages",
  "spellings",
  "runs",
  "days",
  "short idle",
] as const;
export type Twist = (typeof TWISTS)[number];
/** These are no faults, so a calm seed may have them too. */
const HARMLESS: readonly Twist[] = ["hang-ups", "spellings"];

/** All that a seed decides before its story begins. */
export interface Plan {
  /** Nothing fails, so nothing may go wrong. */
  calm: boolean;
  twists: ReadonlySet<Twist>;
  weather: Weather;
  hazards: Hazards;
  /** As in `Site`. */
  slowdown: number;
  processes: number;
  agents: number;
  tools: Tool[];
  accounts: string[];
  thinkMs: number;
  /** The longest pause of someone who edits records behind the proxy's back, if there is one. */
  outsiderMs: number | undefined;
  /** The story stands still for each of these in turn, while the clock goes on. */
  gapsMs: number[];
}

export function drawPlan(seed: Dice): Plan {
  const dice = seed.fork("plan");
  const calm = dice.chance(0.1);
  const twists = new Set((calm ? HARMLESS : TWISTS).filter((twist) => seed.fork(twist).chance(0.3)));
  const gap = (): number => dice.pick([0.02, 1, 13, 23.9, 25, 72]) * HOUR_MS;
  return {
    calm,
    twists,
    weather: calm ? CALM : drawWeather(seed.fork("weather"), twists),
    hazards: calm ? SAFE : drawHazards(seed.fork("hazards")),
    processes: dice.between(1, 2),
    agents: dice.between(2, 4),
    tools: seed.fork("tools").some(WRITE_TOOLS),
    accounts: seed.fork("accounts").some(ACCOUNTS),
    thinkMs: dice.pick([2000, 6000, 12_000]),
    outsiderMs: !calm && dice.chance(0.4) ? dice.pick([200, 3000]) : undefined,
    slowdown: dice.pick([1, 4, 4, 4]),
    gapsMs: twists.has("days") ? Array.from({ length: dice.between(1, 3) }, gap) : [],
  };
}

function drawWeather(dice: Dice, twists: ReadonlySet<Twist>): Weather {
  return {
    writeFaultRate: dice.pick([0.1, 0.3, 0.6]),
    readFaultRate: dice.pick([0, 0.05, 0.3]),
    misleadingReadRate: dice.pick([0.05, 0.3]) * Number(twists.has("misleading reads")),
    staleReadRate: dice.pick([0, 0, 0, 0.3]),
    writeFaults: dice.some(Object.keys(FATES) as Fault[]),
  };
}

function drawHazards(dice: Dice): Hazards {
  const rate = (usual: number): number => dice.pick([0, 0, usual, 4 * usual]);
  return {
    crash: rate(0.003),
    freeze: rate(0.002),
    storeError: rate(0.005),
    storeCrash: rate(0.004),
    storeOutage: rate(0.004),
    neverLeft: rate(0.02),
  };
}
