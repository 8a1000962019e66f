import { type Clock, sleep } from "../../src/base/clock.js";
import type { JsonObject } from "../../src/base/json.js";
import type { Approval, Vote } from "../../src/model/approval.js";
import type { Incident } from "../../src/model/incident.js";
import { IDEMPOTENCY_KEY, type Identity, type Receipt, type Resolution } from "../../src/model/receipt.js";
import { type Args, type Bank, PARTS, type Tool } from "./bank.js";
import type { Dice } from "./dice.js";
import { AGENTS, PEOPLE } from "./terms.js";

export type Hold = Pick<Approval, "id" | "agent" | "tool" | "args" | "previews" | "expiresAt">;

/** The proxy, from outside. Any of these may reject, or never end. */
export interface Proxy {
  call(agent: Identity, tool: Tool, args: Args, meta: JsonObject, signal: AbortSignal): Promise<Receipt>;
  holds(): Promise<Hold[]>;
  decide(id: string, by: Identity, decision: Vote["decision"]): Promise<unknown>;
  incidents(): Promise<Pick<Incident, "id" | "call">[]>;
  /** The arguments of a call, and when it began. */
  show(call: string): Promise<{ args: Args; createdAt: number }>;
  resolve(id: string, by: Identity, resolution: Resolution): Promise<unknown>;
}

/** What agents and people did and were told. Decisions are noted before they are sent, as a reply may be lost. */
export interface Diary {
  calls: number;
  answers: { tool: Tool; args: Args; at: number; receipt: Receipt }[];
  votes: { hold: Hold; by: Identity; decision: Vote["decision"]; at: number; acknowledged: boolean }[];
  resolutions: { call: string; at: number }[];
}

export interface Stage {
  clock: Clock;
  dice: Dice;
  bank: Bank;
  proxy: Proxy;
  accounts: readonly string[];
  /** Whether a process is frozen, and so may still send what it has journaled. */
  frozen(): boolean;
  /** The longest pause between two steps of an agent or a person. */
  thinkMs: number;
  /** The longest that an approver leaves a page open before pressing. */
  dawdleMs: number;
}

export const WRITE_TOOLS = Object.keys(PARTS) as Tool[];
const PATIENCE_MS = 35_000;

/** Agents that re-send and reword, approvers, and whoever looks into incidents. They act until `ending` aborts. */
export class Actors {
  readonly diary: Diary = { calls: 0, answers: [], votes: [], resolutions: [] };
  private intents = 0;

  constructor(
    private readonly stage: Stage,
    private readonly ending: AbortSignal,
  ) {}

  async agent(tools: readonly Tool[]): Promise<void> {
    const { dice, accounts } = this.stage;
    while (await this.think()) {
      const [agent, tool] = [dice.pick(AGENTS), dice.pick(tools)];
      const args: Args = {
        account: dice.pick(accounts),
        amount: dice.between(1, 200),
        note: `${agent.id} ${++this.intents}`,
      };
      if (tool === "set_status") args.status = dice.pick(["open", "hold", "closed"]);
      await this.pursue(agent, tool, args);
    }
  }

  async approver(): Promise<void> {
    const { dice, proxy, clock } = this.stage;
    while (await this.think()) {
      const holds = (await this.patiently(() => proxy.holds())) ?? [];
      // A page may have been open for a while, and several people may press at once.
      await sleep(clock, dice.chance(0.05) ? dice.between(0, this.stage.dawdleMs) : 0, this.ending);
      const presses = holds.flatMap((hold) => Array.from({ length: dice.between(0, 3) }, () => hold));
      await Promise.all(
        presses.map((hold) => this.vote(hold, dice.pick(PEOPLE), dice.chance(0.9) ? "approve" : "reject")),
      );
    }
  }

  /** Refuses whatever is still waiting, so that a run on a real clock need not wait for it to expire. */
  async clearHolds(): Promise<void> {
    const holds = (await this.patiently(() => this.stage.proxy.holds())) ?? [];
    await Promise.all(holds.map((hold) => this.vote(hold, PEOPLE[1]!, "reject")));
  }

  /** Tells the truth: looks at the bank, and waits while the write may still land. */
  async investigator(): Promise<void> {
    const { dice, proxy, bank, clock } = this.stage;
    while (await this.think()) {
      for (const { id, call } of (await this.patiently(() => proxy.incidents())) ?? []) {
        const shown = call !== undefined && dice.chance(0.15) && (await this.patiently(() => proxy.show(call)));
        if (!shown || call === undefined) continue;
        const writes = bank.writes.filter(({ args, at }) => args.note === shown.args.note && at >= shown.createdAt);
        if (this.stage.frozen() || writes.some(({ pending }) => pending)) continue;
        const landed = writes.some(({ landedAt }) => landedAt !== undefined);
        const resolution = landed ? dice.pick(["applied", "accepted"] as const) : "not_applied";
        this.diary.resolutions.push({ call, at: clock.now() });
        await this.patiently(() => proxy.resolve(id, PEOPLE[1]!, resolution));
      }
    }
  }

  async outsider(pauseMs: number): Promise<void> {
    const { bank, dice, accounts } = this.stage;
    while (await this.think(pauseMs)) bank.meddle(dice.pick(accounts));
  }

  private async pursue(agent: Identity, tool: Tool, first: Args): Promise<void> {
    const { dice } = this.stage;
    const keyed = dice.chance(0.15);
    let args = first;
    for (let tries = 0; tries < 6; tries++) {
      const meta: JsonObject = keyed ? { [IDEMPOTENCY_KEY]: args.note } : {};
      const copies = Array.from({ length: dice.chance(0.15) ? 2 : 1 }, () => this.send(agent, tool, args, meta));
      const [outcome] = await Promise.all(copies);
      const done = outcome === "verified" || outcome === "unverified";
      if (!dice.chance(done ? 0.2 : outcome === "denied" ? 0.3 : 0.9) || !(await this.think())) return;
      if (outcome !== "held" && dice.chance(0.3)) args = { ...args, note: `${args.note}, again` };
    }
  }

  private async send(
    agent: Identity,
    tool: Tool,
    args: Args,
    meta: JsonObject,
  ): Promise<Receipt["outcome"] | undefined> {
    const { dice, proxy, clock } = this.stage;
    this.diary.calls++;
    const patienceMs = dice.chance(0.1) ? dice.between(1, 300) : PATIENCE_MS;
    const receipt = await this.patiently((signal) => proxy.call(agent, tool, args, meta, signal), patienceMs);
    if (receipt) this.diary.answers.push({ tool, args, at: clock.now(), receipt });
    return receipt?.outcome;
  }

  private async vote(hold: Hold, by: Identity, decision: Vote["decision"]): Promise<void> {
    const { proxy, clock } = this.stage;
    const vote: Diary["votes"][0] = { hold, by, decision, at: clock.now(), acknowledged: false };
    this.diary.votes.push(vote);
    vote.acknowledged = (await this.patiently(() => proxy.decide(hold.id, by, decision))) !== undefined;
  }

  /** Undefined if it fails or takes too long, at which the client hangs up. */
  private patiently<T>(act: (signal: AbortSignal) => Promise<T>, maxMs = PATIENCE_MS): Promise<T | undefined> {
    const hangUp = new AbortController();
    return new Promise((resolve) => {
      const cancel = this.stage.clock.after(maxMs, () => {
        resolve(undefined);
        hangUp.abort();
      });
      void act(hangUp.signal)
        .then(resolve, () => resolve(undefined))
        .finally(cancel);
    });
  }

  private async think(maxMs = this.stage.thinkMs): Promise<boolean> {
    const { clock, dice } = this.stage;
    await sleep(clock, dice.between(1, maxMs), this.ending);
    return !this.ending.aborted;
  }
}
