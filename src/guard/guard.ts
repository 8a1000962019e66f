import type { Announcer } from "../approval/announcer.js";
import type { Outbox } from "../approval/outbox.js";
import type { Clock } from "../base/clock.js";
import type { ToolDefinition, ToolResult } from "../base/mcp.js";
import { messageOf, ProblemsError } from "../base/problem.js";
import type { Identity, Resolution } from "../base/receipt.js";
import type { Rulebook } from "../config/rulebook.js";
import type { Settings } from "../config/settings.js";
import type { Access } from "../policy/access.js";
import type { Catalog } from "../policy/catalog.js";
import type { Approval, Call, Incident, RunVerdict, Vote } from "../store/records.js";
import type { Store } from "../store/store.js";
import type { Upstream } from "../upstream/upstream.js";
import { CHECK_DEFINITION } from "./check-tool.js";
import { decideHold } from "./decide.js";
import { syncDrift } from "./drift.js";
import { Finisher } from "./finish.js";
import { FrontDoor } from "./front-door.js";
import { Housekeeping } from "./housekeeping.js";
import { ImplicitRuns } from "./implicit-runs.js";
import type { GuardOptions } from "./open.js";
import type { Answered, Caller, CallRequest } from "./request.js";
import { resolveIncident } from "./resolve.js";
import { callerForToken, openRun } from "./runs.js";
import type { Services } from "./services.js";
import { Worker } from "./worker.js";

/** The proxy without its listeners: what the servers, the commands and the simulator drive. */
export class Guard {
  readonly settings: Settings;
  readonly store: Store;
  readonly clock: Clock;
  readonly announcer: Announcer;
  readonly upstreams: ReadonlyMap<string, Upstream>;
  private readonly services: Services;
  private readonly door: FrontDoor;
  private readonly finisher: Finisher;
  private readonly worker: Worker;
  private readonly housekeeping: Housekeeping;
  private readonly stopping = new AbortController();
  private readonly surfaceListeners = new Set<() => void>();
  private readonly callListeners = new Set<(call: Call, tookMs: number) => void>();
  private stopped: Promise<void> | undefined;

  constructor(
    parts: Omit<Services, "stopping">,
    private readonly outbox: Outbox,
    private readonly options: Pick<GuardOptions, "around" | "unguarded">,
  ) {
    this.services = { ...parts, stopping: this.stopping.signal };
    ({
      settings: this.settings,
      store: this.store,
      clock: this.clock,
      announcer: this.announcer,
      upstreams: this.upstreams,
    } = parts);
    const implicit = new ImplicitRuns(this.services);
    this.door = new FrontDoor(this.services, implicit, options.unguarded ?? false);
    this.finisher = new Finisher(this.services, implicit, (run) => this.door.busyWith(run));
    this.worker = new Worker(this.services, this.finisher);
    this.housekeeping = new Housekeeping(this.services);
  }

  get rulebook(): Rulebook {
    return this.services.surface.rulebook;
  }

  get catalog(): Catalog {
    return this.services.surface.catalog;
  }

  /** Tries each upstream once and starts the background work. One that is out joins when it returns. */
  async start(): Promise<void> {
    const connections = [...this.upstreams.values()].map(({ connection }) => connection);
    await Promise.all(connections.map((connection) => connection.start()));
    for (const connection of connections) {
      if (connection.kind !== "mcp") continue;
      connection.listen((method) => {
        if (method !== "notifications/tools/list_changed") return;
        this.services.surface.refresh();
        void this.surfaceChanged();
      });
    }
    await this.reload(this.rulebook);
    this.housekeeping.start();
    this.outbox.start();
    this.worker.kick();
  }

  /** Lets running writes finish. Calls that wait for a person are answered `held`. */
  stop(): Promise<void> {
    return (this.stopped ??= this.shutDown());
  }

  /** Replaces the files whole, or throws and keeps the old ones. */
  async reload(rulebook: Rulebook): Promise<void> {
    const errors = this.services.surface.catalogUnder(rulebook).problems.filter(({ severity }) => severity === "error");
    if (errors.length > 0) throw new ProblemsError(errors);
    await this.services.surface.adopt(rulebook);
    await this.surfaceChanged();
  }

  access(caller: Caller): Access {
    return this.services.surface.access(caller);
  }

  listTools(caller: Caller): ToolDefinition[] {
    const access = this.access(caller);
    return access.allowsCheck ? [...access.list(), CHECK_DEFINITION] : access.list();
  }

  /** Throws only UnknownTool. */
  async call(request: CallRequest): Promise<ToolResult> {
    const startedAt = this.clock.now();
    const answer = (): Promise<Answered> => this.door.call(request);
    const { call, result } = await (this.options.around?.(request, answer) ?? answer());
    for (const listener of this.callListeners) listener(call, this.clock.now() - startedAt);
    return result;
  }

  onCall(listener: (call: Call, tookMs: number) => void): () => void {
    this.callListeners.add(listener);
    return () => this.callListeners.delete(listener);
  }

  onSurfaceChange(listener: () => void): () => void {
    this.surfaceListeners.add(listener);
    return () => this.surfaceListeners.delete(listener);
  }

  callerForToken(token: string): Promise<Caller | undefined> {
    return callerForToken(this.services, token);
  }

  openRun(terms: unknown, by: Identity): Promise<{ id: string; token: string }> {
    return openRun(this.services, terms, by);
  }

  finishRun(id: string): Promise<RunVerdict> {
    return this.finisher.finish(id);
  }

  async decide(id: string, by: Identity, decision: Vote["decision"], reason?: string): Promise<Approval> {
    const approval = await decideHold(this.services, id, by, decision, reason);
    this.services.wakeups.wake(approval.call);
    this.worker.kick();
    return approval;
  }

  resolve(id: string, by: Identity, resolution: Resolution, reason?: string): Promise<Incident> {
    return resolveIncident(this.services, id, by, resolution, reason);
  }

  /** Puts the records of recent reads on disk, for a reader of the store that must see them all. */
  async flush(): Promise<void> {
    await this.services.recorder.flush();
  }

  private async surfaceChanged(): Promise<void> {
    const { log } = this.services;
    for (const { message, hint } of this.catalog.problems) log.warn({ hint }, message);
    for (const listener of this.surfaceListeners) listener();
    await syncDrift(this.services).catch((error: unknown) =>
      log.error({ error: messageOf(error) }, "could not store an incident about drift"),
    );
  }

  private async shutDown(): Promise<void> {
    const { recorder, leases } = this.services;
    this.stopping.abort();
    await Promise.all([this.door.idle(), this.worker.stop()]);
    await recorder.flush();
    recorder.stop();
    leases.stop();
    await this.housekeeping.stop();
    await this.outbox.stop();
    await Promise.all([...this.upstreams.values()].map(({ connection }) => connection.close()));
    await this.store.close();
  }
}
