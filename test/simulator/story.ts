import { sleep } from "../../src/base/clock.js";
import type { Rulebook } from "../../src/config/rulebook.js";
import { Actors, type Diary } from "./actors.js";
import type { Dice } from "./dice.js";
import { CALM } from "./faults.js";
import { Machine, SAFE, type Site } from "./machine.js";
import type { Plan, Twist } from "./plan.js";
import { type Exchange, proxyOver } from "./proxy.js";
import { AFTERMATH_MS, EXPIRE_MS } from "./terms.js";

const STORM_MS = 45_000;
/** Longer than a process that died keeps the finishing of a run to itself. */
const LAST_GAP_MS = 3_600_000;

/** Plays a plan: the processes start, everyone acts while the faults last, and then all is left to settle. */
export async function playStory(
  plan: Plan,
  site: Site,
  editions: readonly Rulebook[],
): Promise<{ diary: Diary; wire: Exchange[] }> {
  const { clock, dice, bank } = site;
  const { twists } = plan;
  let over = false;
  const machines: Machine[] = [];
  const boot = (slot: number, life: number): Promise<void> => {
    const own = dice.fork(`process ${slot} ${life}`);
    const again = (): unknown => clock.after(own.between(50, 3000), () => void (over || boot(slot, life + 1)));
    machines[slot] = new Machine(site, own, again);
    return machines[slot].boot();
  };
  for (let slot = 0; slot < plan.processes; slot++) clock.after(slot, () => void boot(slot, 0));

  const wire: Exchange[] = [];
  const ending = new AbortController();
  const stage = {
    clock,
    dice,
    bank,
    proxy: proxyOver(machines, dice.fork("balancer"), wire),
    accounts: plan.accounts,
    frozen: () => machines.some((machine) => machine.frozen),
    thinkMs: plan.thinkMs,
    dawdleMs: 1.5 * EXPIRE_MS,
    twists,
  };
  const actors = new Actors(stage, ending.signal);

  const nowAndThen = async (twist: Twist, act: (own: Dice) => void): Promise<void> => {
    const own = dice.fork(`when ${twist}`);
    while (twists.has(twist)) {
      await sleep(clock, own.between(1, 15_000), ending.signal);
      if (ending.signal.aborted) return;
      act(own);
    }
  };
  /** Each process sees the edited files in its own time. */
  const edit = (own: Dice): void => {
    site.rulebook = own.pick(editions);
    for (const machine of machines) clock.after(own.between(0, 2000), () => machine.reload());
  };
  const outage = (own: Dice): void => void (site.bankDownUntil = clock.now() + own.between(500, 5000));

  const story = async (): Promise<void> => {
    await sleep(clock, 100);
    const cast = Array.from({ length: plan.agents }, () => actors.agent(plan.tools));
    cast.push(actors.approver(), actors.investigator());
    if (plan.outsiderMs) cast.push(actors.outsider(plan.outsiderMs));
    cast.push(nowAndThen("reloads", edit), nowAndThen("outages", outage));
    for (const gapMs of [...plan.gapsMs, 0]) {
      await sleep(clock, STORM_MS / (plan.gapsMs.length + 1));
      clock.jump(gapMs);
    }
    ending.abort();
    [bank.weather, site.hazards] = [CALM, SAFE];
    await Promise.all(cast);
    site.slowdown = 8;
    await sleep(clock, AFTERMATH_MS);
    if (!twists.has("runs") && !twists.has("days")) return;
    clock.jump(LAST_GAP_MS);
    await sleep(clock, 15_000);
  };
  try {
    await clock.runUntil(story(), STORM_MS + 10 * AFTERMATH_MS);
  } finally {
    over = true;
    for (const machine of machines) machine.kill();
  }
  return { diary: actors.diary, wire };
}
