import { CompiledQuery, type DatabaseConnection } from "kysely";
import { type Clock, sleep } from "../../src/base/clock.js";
import type { JsonObject } from "../../src/base/json.js";
import { silentLog } from "../../src/base/log.js";
import type { Rulebook } from "../../src/config/rulebook.js";
import type { Settings } from "../../src/config/settings.js";
import { openGuard } from "../../src/guard/create.js";
import type { Guard } from "../../src/guard/guard.js";
import type { Attempt, McpConnection } from "../../src/upstream/connection.js";
import { type Bank, TOOLS } from "./bank.js";
import type { FakeClock } from "./clock.js";
import type { Dice } from "./dice.js";

/** The chance of each mishap at one step: a transaction beginning or ending, or a request leaving or returning. */
export interface Hazards {
  crash: number;
  /** The process stands still, perhaps for longer than its leases. */
  freeze: number;
  /** One statement fails. If it is a commit, it may have gone through all the same. */
  storeError: number;
  /** The store takes no write for a while. */
  storeOutage: number;
  /** A commit goes through, and the store goes down before it can say so. */
  storeCrash: number;
  neverLeft: number;
}

export const SAFE: Hazards = { crash: 0, freeze: 0, storeError: 0, storeOutage: 0, storeCrash: 0, neverLeft: 0 };

export interface Site {
  clock: FakeClock;
  dice: Dice;
  bank: Bank;
  settings: Settings;
  /** The files as they are on disk now. */
  rulebook: Rulebook;
  hazards: Hazards;
  mishaps: Record<keyof Hazards, number>;
  /** How many times longer the processes' short pauses take. Polling is most of what a seed costs. */
  slowdown: number;
  /** The bank takes no connection until then. */
  bankDownUntil: number;
  /** Told at the moment when a write leaves a process. */
  onWrite(args: JsonObject): void;
}

const isShortPause = (ms: number): boolean => ms >= 20 && ms <= 250;

const forever = <T>(): Promise<T> => new Promise(() => undefined);

/** One life of one proxy process. Once it is dead no timer fires, no statement runs and no request leaves. */
export class Machine {
  /** Set once it serves, until it dies. */
  private guard: Guard | undefined;
  private readonly clients: ((error: Error) => void)[] = [];
  private readonly dice: Record<"network" | "store", Dice>;
  private dead = false;
  private frozenUntil = 0;
  private storeOutUntil = 0;
  private inTransaction = false;
  private dropStore = (): void => undefined;

  private readonly clock: Clock = {
    now: () => this.site.clock.now(),
    after: (delayMs, action) => {
      const fire = (): void => {
        if (this.dead) return;
        if (this.frozen) cancel = this.site.clock.after(this.frozenUntil - this.clock.now(), fire);
        else action();
      };
      let cancel = this.site.clock.after(isShortPause(delayMs) ? delayMs * this.site.slowdown : delayMs, fire);
      return () => cancel();
    },
  };

  constructor(
    private readonly site: Site,
    private readonly seed: Dice,
    private readonly onDeath: () => void,
  ) {
    this.dice = { network: seed.fork("network"), store: seed.fork("store") };
  }

  get frozen(): boolean {
    return !this.dead && this.clock.now() < this.frozenUntil;
  }

  async boot(): Promise<void> {
    const { settings, rulebook, clock } = this.site;
    const [ids, jitter] = [this.seed.fork("ids"), this.seed.fork("jitter")];
    const random = { hex: () => ids.hex(), fraction: () => jitter.fraction() };
    const open = async (): Promise<Guard> => {
      const options = { log: silentLog, clock: this.clock, random, wrap: () => this.link() };
      const guard = await openGuard(settings, rulebook, options);
      // SQLite has one connection, which every statement of this process goes through.
      this.intercept(await guard.store.db.getExecutor().provideConnection(async (connection) => connection), guard);
      return guard;
    };
    const guard = await clock.stopFor(open());
    await guard.start().then(
      () => (this.guard = this.dead ? undefined : guard),
      () => this.kill(),
    );
  }

  /** A reload that fails keeps the old files, as it does in `serve`. */
  reload(): void {
    this.serve((guard) => guard.reload(this.site.rulebook)).catch(() => undefined);
  }

  /** A client's request. Its connection is reset if the process dies. */
  serve<T>(act: (guard: Guard) => Promise<T>): Promise<T> {
    const { guard } = this;
    if (!guard) return Promise.reject(new Error("the connection was refused"));
    return new Promise((resolve, reject) => {
      this.clients.push(reject);
      this.travel()
        .then(() => act(guard))
        .finally(() => this.travel())
        .then(resolve, reject);
    });
  }

  /** The time that a message takes to reach this process, or to leave it. */
  private travel(): Promise<void> {
    return sleep(this.clock, this.dice.network.between(0, 15));
  }

  kill(): void {
    if (this.dead) return;
    [this.dead, this.guard] = [true, undefined];
    this.dropStore();
    for (const reset of this.clients) reset(new Error("the connection was reset"));
    this.onDeath();
  }

  private strikes(dice: Dice, hazard: keyof Hazards): boolean {
    const struck = dice.chance(this.site.hazards[hazard]);
    if (struck) this.site.mishaps[hazard]++;
    return struck;
  }

  private async step(dice: Dice): Promise<void> {
    if (!this.dead && this.strikes(dice, "crash")) this.kill();
    if (this.dead) return forever();
    // SQLite's lock is real, so time may pass only between transactions.
    if (this.inTransaction) return;
    if (this.strikes(dice, "freeze")) this.frozenUntil = this.clock.now() + dice.between(100, 20_000);
    if (this.frozen) await sleep(this.clock, 0);
  }

  /**
   * The dice are thrown for each transaction, and a query outside one fails by the time at which it is made, so a
   * statement more or less leaves a seed as it was. A crash before the commit stands for one anywhere since the begin.
   */
  private intercept(connection: DatabaseConnection, guard: Guard): void {
    const execute = connection.executeQuery.bind(connection);
    const dice = this.dice.store;
    const phase = dice.between(0, 999);
    /** How many statements of this transaction go well before one fails. If it has fewer, its commit fails. */
    let failsIn = Infinity;
    this.dropStore = () => {
      if (this.inTransaction) void execute(CompiledQuery.raw("rollback"));
      void guard.store.db.destroy();
    };
    const begin = async (): Promise<void> => {
      await sleep(this.clock, dice.between(0, 5));
      await this.step(dice);
      if (this.strikes(dice, "storeOutage")) this.storeOutUntil = this.clock.now() + dice.between(100, 15_000);
      if (this.clock.now() < this.storeOutUntil) throw new Error("disk I/O error");
      failsIn = this.strikes(dice, "storeError") ? dice.between(0, 15) : Infinity;
    };
    const commit = async <T>(run: () => Promise<T>): Promise<T> => {
      await this.step(dice);
      const fails = failsIn >= 0 && failsIn < Infinity;
      if (fails && dice.chance(0.5)) throw new Error("disk I/O error");
      this.inTransaction = false;
      const result = await run();
      await this.step(dice);
      const crashes = this.strikes(dice, "storeCrash");
      if (crashes) this.storeOutUntil = this.clock.now() + dice.between(100, 5000);
      if (fails || crashes) throw new Error("the connection was lost");
      return result;
    };
    connection.executeQuery = async <R>(query: CompiledQuery) => {
      const begins = query.sql.startsWith("begin");
      if (begins) await begin();
      if (this.dead) return forever();
      if (query.sql === "commit") return commit(() => execute<R>(query));
      if (begins || query.sql === "rollback") this.inTransaction = begins;
      else if (
        this.inTransaction ? failsIn-- === 0 : (this.clock.now() + phase) % 997 < 997 * this.site.hazards.storeError
      )
        throw new Error("disk I/O error");
      return execute<R>(query);
    };
  }

  private link(): McpConnection {
    return {
      kind: "mcp",
      name: "bank",
      health: () => ({ up: true }),
      start: async () => undefined,
      close: async () => undefined,
      tools: () => TOOLS,
      capabilities: () => ({ tools: {} }),
      instructions: () => undefined,
      onToolsChanged: () => () => undefined,
      listen: () => () => undefined,
      request: async () => ({ end: "never_left", detail: "it has only tools" }),
      call: (name, args, { timeoutMs }) => this.request(name, args, timeoutMs),
    };
  }

  private async request(tool: string, args: JsonObject, timeoutMs: number): Promise<Attempt> {
    const dice = this.dice.network;
    await this.step(dice);
    if (this.strikes(dice, "neverLeft") || this.clock.now() < this.site.bankDownUntil)
      return { end: "never_left", detail: "the connection was refused" };
    if (tool !== "get") this.site.onWrite(args);
    const untilMs = this.clock.now() + timeoutMs;
    const attempt = await this.site.bank.handle(tool, args);
    await (attempt.end === "timed_out" ? sleep(this.clock, untilMs - this.clock.now()) : this.travel());
    await this.step(dice);
    return attempt;
  }
}
