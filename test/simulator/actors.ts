import { posix } from "node:path";
import { type Clock, sleep } from "../../src/base/clock.js";
import type { JsonObject } from "../../src/base/json.js";
import type { Approval, Vote } from "../../src/model/approval.js";
import type { Incident } from "../../src/model/incident.js";
import {
  IDEMPOTENCY_KEY,
  type Identity,
  type Outcome,
  type Receipt,
  type Resolution,
} from "../../src/model/receipt.js";
import { type Args, type Bank, PARTS, type Tool } from "./bank.js";
import type { Dice } from "./dice.js";
import type { Twist } from "./plan.js";
import { AGENTS, PEOPLE } from "./terms.js";

export type Hold = Pick<Approval, "id" | "agent" | "tool" | "args" | "previews" | "expiresAt">;

/** The proxy, from outside. Any of these may reject, or never end. */
export interface Proxy {
  call(
    agent: Identity,
    tool: Tool,
    args: Args,
    meta: JsonObject,
    signal: AbortSignal,
    token?: string,
  ): Promise<Receipt>;
  holds(): Promise<Hold[]>;
  decide(id: string, by: Identity, decision: Vote["decision"]): Promise<unknown>;
  incidents(): Promise<Pick<Incident, "id" | "call" | "calls">[]>;
  /** The arguments of a call, and when it began. */
  show(call: string): Promise<{ args: Args; createdAt: number }>;
  resolve(id: string, by: Identity, resolution: Resolution, calls: readonly string[]): Promise<unknown>;
  runs?: {
    open(terms: JsonObject): Promise<OpenRun>;
    finish(id: string): Promise<{ passed: boolean }>;
  };
}

type OpenRun = { id: string; token: string };
export type Answer = { tool: Tool; args: Args; run: string | undefined; askedAt: number; at: number; receipt: Receipt };

/** What agents and people did and were told. Decisions are noted before they are sent, as a reply may be lost. */
export interface Diary {
  calls: number;
  answers: Answer[];
  /** The wordings that were sent under an idempotency key. */
  keyed: string[];
  votes: { hold: Hold; by: Identity; decision: Vote["decision"]; at: number; acknowledged: boolean }[];
  resolutions: { call: string; at: number }[];
  runs: { id: string; expiresBy: number; verdicts: { at: number; passed: boolean }[] }[];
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
  twists?: ReadonlySet<Twist>;
}

export const WRITE_TOOLS = Object.keys(PARTS) as Tool[];
const PATIENCE_MS = 35_000;

/** Other names of an account. Another letter case makes a new call, so it goes with a new wording. */
function spellings(account: Args["account"], reworded: boolean): Args["account"][] {
  const id = posix.normalize(String(account));
  if (/^\d+$/.test(id)) return [id, Number(id)];
  const cases = reworded ? [id.toLowerCase(), id.toUpperCase()] : [id];
  return cases.flatMap((each) => [each, each.replace("/", "/./")]);
}

/** Agents that re-send and reword, approvers, and whoever looks into incidents. They act until `ending` aborts. */
export class Actors {
  readonly diary: Diary = { calls: 0, answers: [], keyed: [], votes: [], resolutions: [], runs: [] };
  private agents = 0;
  private intents = 0;

  constructor(
    private readonly stage: Stage,
    private readonly ending: AbortSignal,
  ) {}

  async agent(tools: readonly Tool[]): Promise<void> {
    const dice = this.stage.dice.fork(`agent ${++this.agents}`);
    while (await this.think(dice)) {
      const [agent, tool] = [dice.pick(AGENTS), dice.pick(tools)];
      const args: Args = {
        account: dice.pick(this.stage.accounts),
        amount: dice.between(1, 200),
        note: `${agent.id} ${++this.intents}`,
      };
      if (tool === "set_status") args.status = dice.pick(["open", "hold", "closed"]);
      await this.pursue(dice, agent, tool, args);
    }
  }

  async approver(): Promise<void> {
    const { proxy, clock } = this.stage;
    const dice = this.stage.dice.fork("approver");
    while (await this.think(dice)) {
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
    const { proxy, bank, clock } = this.stage;
    const dice = this.stage.dice.fork("investigator");
    while (await this.think(dice)) {
      for (const { id, call, calls = [] } of (await this.patiently(() => proxy.incidents())) ?? []) {
        const shown =
          call !== undefined &&
          calls.length <= 1 &&
          dice.chance(0.15) &&
          (await this.patiently(() => proxy.show(call)));
        if (!shown || call === undefined) continue;
        const writes = bank.writes.filter(({ args, at }) => args.note === shown.args.note && at >= shown.createdAt);
        if (this.stage.frozen() || writes.some(({ pending }) => pending)) continue;
        const landed = writes.some(({ landedAt }) => landedAt !== undefined);
        const resolution = landed ? dice.pick(["applied", "accepted"] as const) : "not_applied";
        this.diary.resolutions.push({ call, at: clock.now() });
        await this.patiently(() => proxy.resolve(id, PEOPLE[1]!, resolution, calls.length > 0 ? calls : [call]));
      }
    }
  }

  async outsider(pauseMs: number): Promise<void> {
    const { bank, accounts } = this.stage;
    const dice = this.stage.dice.fork("outsider");
    while (await this.think(dice, pauseMs)) bank.meddle(dice.pick(accounts));
  }

  private async pursue(dice: Dice, agent: Identity, tool: Tool, first: Args): Promise<void> {
    const { twists } = this.stage;
    const keyed = dice.chance(0.15);
    let args = first;
    let run = await this.openRun(dice, agent);
    for (let tries = 0; tries < 6; tries++) {
      if (keyed) this.diary.keyed.push(args.note);
      const meta: JsonObject = keyed ? { [IDEMPOTENCY_KEY]: args.note } : {};
      const send = (): Promise<Outcome | undefined> => this.send(dice, { agent, tool, args, meta, run });
      const [outcome] = await Promise.all(Array.from({ length: dice.chance(0.15) ? 2 : 1 }, send));
      const done = outcome === "verified" || outcome === "unverified";
      if (!dice.chance(done ? 0.2 : outcome === "denied" ? 0.3 : 0.9) || !(await this.think(dice))) break;
      const rewords = outcome !== "held" && dice.chance(outcome === undefined ? 0.5 : 0.3);
      if (rewords) args = { ...args, note: `${args.note}, again` };
      if (twists?.has("spellings")) args = { ...args, account: dice.pick(spellings(args.account, rewords)) };
      if (!run || !dice.chance(0.3)) continue;
      this.finishRun(dice, run);
      run = await this.openRun(dice, agent);
    }
    if (run) this.finishRun(dice, run);
  }

  private async send(
    dice: Dice,
    {
      agent,
      tool,
      args,
      meta,
      run,
    }: { agent: Identity; tool: Tool; args: Args; meta: JsonObject; run: OpenRun | undefined },
  ): Promise<Outcome | undefined> {
    const { proxy, clock, twists } = this.stage;
    this.diary.calls++;
    const hangsUp = dice.chance(twists?.has("hang-ups") ? 0.4 : 0.1);
    const patienceMs = hangsUp ? dice.between(1, dice.pick([100, 300, 3000])) : PATIENCE_MS;
    const askedAt = clock.now();
    const receipt = await this.patiently(
      (signal) => proxy.call(agent, tool, args, meta, signal, run?.token),
      patienceMs,
    );
    if (receipt) this.diary.answers.push({ tool, args, run: run?.id, askedAt, at: clock.now(), receipt });
    return receipt?.outcome;
  }

  private async openRun(dice: Dice, agent: Identity): Promise<OpenRun | undefined> {
    const {
      proxy: { runs },
      clock,
      twists,
    } = this.stage;
    if (!runs || !twists?.has("runs") || dice.chance(0.3)) return undefined;
    const expireMs = dice.pick([3000, 20_000, 600_000]);
    const run = await this.patiently(() => runs.open({ agent: agent.id, expire: `${expireMs}ms` }));
    if (run) this.diary.runs.push({ id: run.id, expiresBy: clock.now() + expireMs, verdicts: [] });
    return run;
  }

  /** An orchestrator may forget to, or ask twice. The agent does not wait for it. */
  private finishRun(dice: Dice, { id }: OpenRun): void {
    const { proxy, clock } = this.stage;
    const { verdicts } = this.diary.runs.find((run) => run.id === id)!;
    const finish = async (): Promise<void> => {
      const verdict = await this.patiently(() => proxy.runs!.finish(id));
      if (verdict) verdicts.push({ at: clock.now(), passed: verdict.passed });
    };
    for (let times = dice.pick([0, 1, 1, 2]); times > 0; times--)
      clock.after(dice.between(0, 2000), () => void finish());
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

  private async think(dice: Dice, maxMs = this.stage.thinkMs): Promise<boolean> {
    await sleep(this.stage.clock, dice.between(1, maxMs), this.ending);
    return !this.ending.aborted;
  }
}
