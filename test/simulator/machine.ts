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

/** The chance of each mishap at one step: a statement that changes the store, or a request leaving or returning. */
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
  rulebook: Rulebook;
  hazards: Hazards;
  mishaps: Record<keyof Hazards, number>;
  /** Told at the moment when a write leaves a process. */
  onWrite(args: JsonObject): void;
}

const forever = <T>(): Promise<T> => new Promise(() => undefined);

/** One life of one proxy process. Once it is dead no timer fires, no statement runs and no request leaves. */
export class Machine {
  /** Set once it serves, until it dies. */
  private guard: Guard | undefined;
  private readonly clients: ((error: Error) => void)[] = [];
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
      let cancel = this.site.clock.after(delayMs, fire);
      return () => cancel();
    },
  };

  constructor(
    private readonly site: Site,
    private readonly onDeath: () => void,
  ) {}

  get frozen(): boolean {
    return !this.dead && this.clock.now() < this.frozenUntil;
  }

  async boot(): Promise<void> {
    const { settings, rulebook, dice, clock } = this.site;
    const open = async (): Promise<Guard> => {
      const options = { log: silentLog, clock: this.clock, random: dice, wrap: () => this.link() };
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
    return sleep(this.clock, this.site.dice.between(0, 15));
  }

  kill(): void {
    if (this.dead) return;
    [this.dead, this.guard] = [true, undefined];
    this.dropStore();
    for (const reset of this.clients) reset(new Error("the connection was reset"));
    this.onDeath();
  }

  private strikes(hazard: keyof Hazards): boolean {
    const struck = this.site.dice.chance(this.site.hazards[hazard]);
    if (struck) this.site.mishaps[hazard]++;
    return struck;
  }

  private async step(): Promise<void> {
    if (!this.dead && this.strikes("crash")) this.kill();
    if (this.dead) return forever();
    // SQLite's lock is real, so time may pass only between transactions.
    if (this.inTransaction) return;
    if (this.strikes("freeze")) this.frozenUntil = this.clock.now() + this.site.dice.between(100, 20_000);
    if (this.frozen) await sleep(this.clock, 0);
  }

  private intercept(connection: DatabaseConnection, guard: Guard): void {
    const execute = connection.executeQuery.bind(connection);
    const { dice } = this.site;
    this.dropStore = () => {
      if (this.inTransaction) void execute(CompiledQuery.raw("rollback"));
      void guard.store.db.destroy();
    };
    connection.executeQuery = async <R>(query: CompiledQuery) => {
      const [verb] = query.sql.split(" ", 1);
      if (verb === "begin") await sleep(this.clock, dice.between(0, 5));
      if (verb !== "select") await this.step();
      if (this.dead) return forever();
      if (verb === "begin" && this.strikes("storeOutage"))
        this.storeOutUntil = this.clock.now() + dice.between(100, 15_000);
      const refused = verb === "begin" && this.clock.now() < this.storeOutUntil;
      const fails = refused || (query.sql !== "rollback" && this.strikes("storeError"));
      if (fails && (verb !== "commit" || dice.chance(0.5))) throw new Error("disk I/O error");
      const result = execute<R>(query);
      const ends = verb === "commit" || query.sql === "rollback";
      if (ends || verb === "begin") this.inTransaction = !ends;
      await result;
      if (verb === "commit") await this.step();
      const crashes = verb === "commit" && this.strikes("storeCrash");
      if (crashes) this.storeOutUntil = this.clock.now() + dice.between(100, 5000);
      if (fails || crashes) throw new Error("the connection was lost");
      return result;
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
    await this.step();
    if (this.strikes("neverLeft")) return { end: "never_left", detail: "the connection was refused" };
    if (tool !== "get") this.site.onWrite(args);
    const untilMs = this.clock.now() + timeoutMs;
    const attempt = await this.site.bank.handle(tool, args);
    await (attempt.end === "timed_out" ? sleep(this.clock, untilMs - this.clock.now()) : this.travel());
    await this.step();
    return attempt;
  }
}
