import { sleep } from "../../../src/base/clock.js";
import type { Guard } from "../../../src/guard/guard.js";
import { type Receipt, RECEIPT_KEY } from "../../../src/model/receipt.js";
import { listApprovals } from "../../../src/store/queries.js";
import { type Args, BLOCKED, type Tool } from "../bank.js";
import type { Dice } from "../dice.js";
import { CALM } from "../faults.js";
import { Machine, SAFE, type Site } from "../machine.js";
import type { Plan } from "../plan.js";
import { AFTERMATH_MS, AGENTS, ORCHESTRATOR, PEOPLE } from "../terms.js";

const STORM_MS = 45_000;
const PATIENCE_MS = 35_000;
const TOOLS: Tool[] = ["set_status", "set_status", "add_credit", "add_credit", "refund", "charge"];

/** A run as its orchestrator, its agent and the approver know it. Each act is noted before it is sent. */
export interface Task {
  id: string;
  /** Whether its end state holds. Nothing that anyone does changes that. */
  sound: boolean;
  undoesOnFailure: boolean;
  expiresBy: number;
  notes: string[];
  finishAskedAt?: number;
  /** The writes, by their notes, whose undo an approver has asked for. */
  undoAsked: Set<string>;
}

/** Agents work through runs while an approver undoes their writes, an outsider edits the records, and processes die. */
export async function playTasks(plan: Plan, site: Site): Promise<{ tasks: Task[]; calls: number }> {
  const { clock, dice, bank } = site;
  const [tasks, machines]: [Task[], Machine[]] = [[], []];
  const [ending, balancer] = [new AbortController(), dice.fork("balancer")];
  let [over, calls] = [false, 0];

  const boot = (slot: number, life: number): Promise<void> => {
    const own = dice.fork(`process ${slot} ${life}`);
    const again = (): unknown => clock.after(own.between(50, 3000), () => void (over || boot(slot, life + 1)));
    return (machines[slot] = new Machine(site, own, again)).boot();
  };
  /** Undefined if it fails or takes too long. */
  const reach = <T>(act: (guard: Guard) => Promise<T>): Promise<T | undefined> =>
    new Promise((resolve) => {
      const cancel = clock.after(PATIENCE_MS, () => resolve(undefined));
      void balancer
        .pick(machines)
        .serve(act)
        .then(resolve, () => resolve(undefined))
        .finally(cancel);
    });
  const think = async (own: Dice, maxMs: number): Promise<boolean> => {
    await sleep(clock, own.between(1, maxMs), ending.signal);
    return !ending.signal.aborted;
  };
  /** Up to two people or programs do the same at about the same time. */
  const sometimeSoon = (own: Dice, times: number[], act: () => Promise<unknown>): void => {
    for (let left = own.pick(times); left > 0; left--)
      clock.after(own.between(0, own.pick([50, 3000])), () => void act());
  };

  async function call(own: Dice, task: Task, token: string): Promise<void> {
    const [name, account] = [own.pick(TOOLS), own.pick(plan.accounts)];
    const args: Args = { account, amount: own.between(1, 200), note: `write ${++calls}` };
    if (name === "set_status") args.status = own.pick(["open", "hold"]);
    task.notes.push(args.note);
    const send = (): Promise<Receipt | undefined> =>
      reach(async (guard) => {
        const caller = await guard.callerForToken(token);
        return caller && ((await guard.call({ caller, name, args }))._meta?.[RECEIPT_KEY] as Receipt);
      });
    const receipt = await send();
    if (name === "refund" || name === "charge") {
      if (own.chance(0.3)) await send();
      return;
    }
    sometimeSoon(own, receipt ? [0, 0, 0, 0, 0, 1, 2] : [0], () => {
      task.undoAsked.add(args.note);
      return reach((guard) => guard.undoCall(receipt!.id, PEOPLE[1]!));
    });
  }

  async function agent(own: Dice): Promise<void> {
    while (await think(own, plan.thinkMs)) {
      const [sound, undoesOnFailure, expireMs] = [own.chance(0.5), own.chance(0.7), own.pick([3000, 20_000, 40_000])];
      const run = await reach((guard) =>
        guard.openRun(
          {
            agent: AGENTS[0]!.id,
            expire: `${expireMs}ms`,
            end_state: [{ require: `bank.block("${BLOCKED}") ${sound ? "!=" : "=="} null` }],
            ...(undoesOnFailure && { on_failure: "undo" }),
          },
          ORCHESTRATOR,
        ),
      );
      if (!run) continue;
      const expiresBy = clock.now() + expireMs;
      const task: Task = { id: run.id, sound, undoesOnFailure, expiresBy, notes: [], undoAsked: new Set() };
      tasks.push(task);
      for (let left = own.between(1, 6); left > 0; left--) await call(own, task, run.token);
      const waits = own.chance(0.5);
      sometimeSoon(own, [0, 1, 1, 1, 2], () => {
        task.finishAskedAt ??= clock.now();
        return reach((guard) => (waits ? guard.finishRunAfterHolds(run.id) : guard.finishRun(run.id)));
      });
      sometimeSoon(own, [0, 0, 0, 0, 0, 0, 1], () => {
        for (const note of task.notes) task.undoAsked.add(note);
        return reach((guard) => guard.undoRun(run.id, PEOPLE[2]!));
      });
    }
  }

  async function approver(own: Dice): Promise<void> {
    while (await think(own, 3000)) {
      const holds = await reach(({ store }) => listApprovals(store.db, { status: "pending" }));
      for (const { id } of holds?.items ?? []) {
        const decision = own.chance(0.9) ? "approve" : "reject";
        await reach((guard) => guard.decide(id, PEOPLE[3]!, decision));
      }
    }
  }

  async function outsider(own: Dice): Promise<void> {
    while (plan.outsiderMs && (await think(own, plan.outsiderMs))) bank.meddle(own.pick(plan.accounts));
  }

  async function story(): Promise<void> {
    await sleep(clock, 100);
    const cast = Array.from({ length: plan.agents }, (_, index) => agent(dice.fork(`agent ${index}`)));
    cast.push(approver(dice.fork("approver")), outsider(dice.fork("outsider")));
    await sleep(clock, STORM_MS);
    ending.abort();
    [bank.weather, site.hazards] = [CALM, SAFE];
    await Promise.all(cast);
    site.slowdown = 8;
    await sleep(clock, 2 * AFTERMATH_MS);
  }

  for (let slot = 0; slot < plan.processes; slot++) clock.after(slot, () => void boot(slot, 0));
  try {
    await clock.runUntil(story(), STORM_MS + 10 * AFTERMATH_MS);
  } finally {
    over = true;
    for (const machine of machines) machine.kill();
  }
  return { tasks, calls };
}
