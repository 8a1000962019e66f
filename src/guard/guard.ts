import { Maintenance } from "../audit/maintenance.js";
import { UnknownToolLog } from "../audit/unknown-tools.js";
import type { Clock } from "../base/clock.js";
import type { ToolDefinition, ToolResult } from "../base/mcp.js";
import { messageOf, ProblemsError } from "../base/problem.js";
import type { Rulebook } from "../config/rulebook.js";
import type { Settings } from "../config/settings.js";
import type { Approval, Vote, Voter } from "../model/approval.js";
import type { Call } from "../model/call.js";
import type { Incident } from "../model/incident.js";
import type { NewMessage } from "../model/message.js";
import type { Identity, Resolution } from "../model/receipt.js";
import type { RunVerdict } from "../model/run.js";
import type { RunUndo, UndoPreview } from "../model/undo.js";
import { userOf } from "../model/user.js";
import type { Announcer } from "../notifications/announcer.js";
import type { Outbox } from "../notifications/outbox.js";
import type { Access } from "../policy/access.js";
import type { Catalog } from "../policy/catalog.js";
import { reencrypt } from "../store/key-rotation.js";
import type { Store } from "../store/store.js";
import { hasTools } from "../upstream/provider.js";
import type { UserUpstreams } from "../upstream/users/user-upstreams.js";
import { readHeldRecords } from "./approvals/read-again.js";
import { castVote } from "./approvals/vote.js";
import { runDeferred } from "./background/run-deferred.js";
import { Worker } from "./background/worker.js";
import { CallHandler } from "./call/handler.js";
import { connectTools, openOwnSessions } from "./call/own-tools.js";
import type { GuardDeps } from "./deps.js";
import { syncDrift } from "./incidents/drift.js";
import { resolveIncident } from "./incidents/resolve.js";
import { type ManyResolved, resolveIncidents } from "./incidents/resolve-many.js";
import { type Answered, type Caller, type CallRequest, UnknownTool } from "./request.js";
import { checkReply } from "./runs/check.js";
import { CHECK_DEFINITION } from "./runs/check-tool.js";
import { RunFinisher } from "./runs/finish.js";
import { Hook } from "./runs/hook.js";
import { ImplicitRuns } from "./runs/implicit.js";
import { postMessages } from "./runs/messages.js";
import { callerForToken, openRun } from "./runs/open.js";
import { previewCallUndo, previewRunUndo } from "./undo/preview.js";
import { undoCall } from "./undo/undo-call.js";
import { undoRun, undoWrites } from "./undo/undo-run.js";

export interface CallOptions {
  /** Wraps each call, to trace it. */
  around?: (request: CallRequest, answer: () => Promise<Answered>) => Promise<Answered>;
  /** For a trial's baseline: calls are observed and not guarded. */
  unguarded?: boolean;
}

/** The proxy without its listeners: what the servers, the commands and the simulator drive. */
export class Guard {
  readonly settings: Settings;
  readonly store: Store;
  readonly clock: Clock;
  readonly announcer: Announcer;
  readonly upstreams: UserUpstreams;
  readonly hook: Hook;
  private readonly deps: GuardDeps;
  private readonly handler: CallHandler;
  private readonly finisher: RunFinisher;
  private readonly worker: Worker;
  private readonly maintenance: Maintenance;
  private readonly unknownTools: UnknownToolLog;
  private readonly stopping = new AbortController();
  private readonly toolListeners = new Set<(user?: string) => void>();
  private readonly callListeners = new Set<(call: Call, tookMs: number) => void>();
  private readonly unknownToolListeners = new Set<(hidden: string | undefined) => void>();
  private stopped: Promise<void> | undefined;

  constructor(
    parts: Omit<GuardDeps, "stopping">,
    private readonly outbox: Outbox,
    private readonly options: CallOptions,
  ) {
    this.deps = { ...parts, stopping: this.stopping.signal };
    ({
      settings: this.settings,
      store: this.store,
      clock: this.clock,
      announcer: this.announcer,
      upstreams: this.upstreams,
    } = parts);
    const implicit = new ImplicitRuns(this.deps);
    this.hook = new Hook(this.deps, implicit);
    this.handler = new CallHandler(this.deps, implicit, options.unguarded ? "observe" : parts.settings.mode);
    this.finisher = new RunFinisher(this.deps, implicit, {
      busyWith: (run) => this.handler.busyWith(run),
      sendDeferred: (id) => runDeferred(this.deps, id),
      undo: options.unguarded ? undefined : (run) => undoWrites(this.deps, run),
    });
    this.worker = new Worker(this.deps, this.finisher);
    this.maintenance = new Maintenance(this.deps);
    this.unknownTools = new UnknownToolLog(this.deps);
    parts.upstreams.onToolsChanged((user) => this.toolListeners.forEach((listener) => listener(user)));
    parts.registry.ownCatalogs.onBuilt = (catalog) => void this.report(catalog);
  }

  get rulebook(): Rulebook {
    return this.deps.registry.rulebook;
  }

  /** The files that a stored call was judged by. */
  rulebookOf(hash: string): Promise<Rulebook> {
    return this.deps.registry.rulebookOf(hash);
  }

  get catalog(): Catalog {
    return this.deps.registry.catalog;
  }

  /** Tries each upstream once and starts the background work. One that is down joins when it returns. */
  async start(): Promise<void> {
    const connections = [...this.upstreams.values()].map(({ connection }) => connection);
    await Promise.all(connections.map((connection) => connection.start()));
    for (const connection of connections) {
      if (!hasTools(connection)) continue;
      connection.onToolsChanged?.(() => {
        this.deps.registry.refresh();
        void this.toolsChanged();
      });
    }
    await reencrypt(this.store, this.deps.log);
    await this.reload(this.rulebook);
    this.maintenance.start();
    this.outbox.start();
    this.worker.kick();
  }

  /** Lets running writes finish. Calls that wait for a person are answered `held`. */
  stop(): Promise<void> {
    return (this.stopped ??= this.shutDown());
  }

  /** Replaces the files whole, or throws and keeps the old ones. */
  async reload(rulebook: Rulebook): Promise<void> {
    const errors = this.deps.registry.catalogUnder(rulebook).problems.filter(({ severity }) => severity === "error");
    if (errors.length > 0) throw new ProblemsError(errors);
    await this.deps.registry.adopt(rulebook);
    await this.toolsChanged();
  }

  access(caller: Caller): Access {
    return this.deps.registry.access(caller);
  }

  listTools(caller: Caller): ToolDefinition[] {
    const access = this.access(caller);
    const connecting = connectTools(this.deps, caller).filter(({ name }) => !access.tool(name));
    return [...access.list(), ...connecting, ...(access.allowsCheck ? [CHECK_DEFINITION] : [])];
  }

  /** Opens the user's own sessions with MCP servers, so that what those list to them is known. */
  openSessions(caller: Caller): Promise<void> {
    return openOwnSessions(this.deps, caller);
  }

  /** Throws only UnknownTool. */
  async call(request: CallRequest): Promise<ToolResult> {
    const startedAt = this.clock.now();
    const answer = (): Promise<Answered> => this.handler.call(request);
    try {
      const { call, result } = await (this.options.around?.(request, answer) ?? answer());
      for (const listener of this.callListeners) listener(call, this.clock.now() - startedAt);
      return result;
    } catch (error) {
      if (error instanceof UnknownTool) this.recordUnknownTool(request);
      throw error;
    }
  }

  /** `hidden` is the id of the tool that has the name, if there is one. */
  onUnknownTool(listener: (hidden: string | undefined) => void): void {
    this.unknownToolListeners.add(listener);
  }

  onCall(listener: (call: Call, tookMs: number) => void): () => void {
    this.callListeners.add(listener);
    return () => this.callListeners.delete(listener);
  }

  /** With a `user`, only what that user sees has changed. */
  onSurfaceChange(listener: (user?: string) => void): () => void {
    this.toolListeners.add(listener);
    return () => this.toolListeners.delete(listener);
  }

  callerForToken(token: string): Promise<Caller | undefined> {
    return callerForToken(this.deps, token);
  }

  openRun(terms: unknown, by: Identity): Promise<{ id: string; token: string }> {
    return openRun(this.deps, terms, by);
  }

  postMessages(id: string, messages: readonly NewMessage[], by: Identity): Promise<number> {
    return postMessages(this.deps, id, messages, by);
  }

  checkRun(id: string, reply?: string): Promise<RunVerdict & { feedback?: string }> {
    return checkReply(this.deps, id, reply);
  }

  finishRun(id: string): Promise<RunVerdict> {
    return this.finisher.finish(id);
  }

  /** Undefined while people have yet to decide the run's holds. */
  finishRunAfterHolds(id: string): Promise<RunVerdict | undefined> {
    return this.finisher.finishAfterHolds(id);
  }

  async decide(id: string, by: Voter, decision: Vote["decision"], reason?: string): Promise<Approval> {
    const approval = await castVote(this.deps, id, by, decision, reason);
    this.deps.waiters.wake(approval.call);
    this.worker.kick();
    return approval;
  }

  readHeldRecords(call: string): Promise<Call | undefined> {
    return readHeldRecords(this.deps, call);
  }

  resolve(id: string, by: Identity, resolution: Resolution, reason?: string, shown?: string): Promise<Incident> {
    return resolveIncident(this.deps, id, by, resolution, reason, shown);
  }

  resolveMany(
    ids: readonly string[],
    by: Identity,
    resolution: Resolution,
    reason?: string,
    shown?: ReadonlyMap<string, string>,
  ): Promise<ManyResolved> {
    return resolveIncidents(this.deps, ids, by, resolution, reason, shown);
  }

  undoCall(id: string, by: Voter): Promise<Call> {
    return undoCall(this.deps, id, by);
  }

  undoRun(id: string, by: Voter): Promise<RunUndo> {
    return undoRun(this.deps, id, by);
  }

  previewCallUndo(id: string): Promise<UndoPreview> {
    return previewCallUndo(this.deps, id);
  }

  previewRunUndo(id: string): Promise<UndoPreview[]> {
    return previewRunUndo(this.deps, id);
  }

  /** Puts the records of recent reads on disk, for a reader of the store that must see them all. */
  async flush(): Promise<void> {
    await Promise.all([this.deps.batch.flush(), this.unknownTools.flush()]);
    await this.store.chainAudit();
  }

  private recordUnknownTool({ caller, name }: CallRequest): void {
    const tool = this.deps.registry.catalogFor(caller).tools.get(name)?.id;
    this.unknownTools.record({ agent: caller.agent.id, user: userOf(caller).id, run: caller.run?.id, name, tool });
    for (const listener of this.unknownToolListeners) listener(tool);
  }

  private toolsChanged(): Promise<void> {
    for (const listener of this.toolListeners) listener();
    return this.report(this.catalog);
  }

  private async report(catalog: Catalog): Promise<void> {
    const { log } = this.deps;
    for (const { message, hint } of catalog.problems) log.warn({ hint }, message);
    for (const upstream of catalog.withheld) {
      log.error({ upstream }, `all tools of ${upstream} are withheld, because a policy restricts an unknown tool`);
    }
    await syncDrift(this.deps, catalog).catch((error: unknown) =>
      log.error({ error: messageOf(error) }, "could not store an incident about drift"),
    );
  }

  private async shutDown(): Promise<void> {
    const { batch, leases } = this.deps;
    this.stopping.abort();
    await Promise.all([this.handler.idle(), this.worker.stop()]);
    await batch.flush();
    batch.stop();
    await this.unknownTools.stop();
    leases.stop();
    await this.maintenance.stop();
    await this.outbox.stop();
    await Promise.all([...this.upstreams.values()].map(({ connection }) => connection.close()));
    await this.upstreams.close();
    await this.store.close();
  }
}
