import { sleep } from "../../base/clock.js";
import { formatDuration } from "../../base/duration.js";
import type { JsonObject } from "../../base/json.js";
import type { ToolDefinition } from "../../base/mcp.js";
import { messageOf } from "../../base/problem.js";
import type { RemoteUpstream, StdioUpstream } from "../../config/settings.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { type Failure, neverLeft, wordsOf } from "../attempt.js";
import { backoffMs } from "../backoff.js";
import type { Attempt, Health, McpConnection, RequestOptions } from "../connection.js";
import type { ConnectionDeps } from "../deps.js";
import type { CallOptions } from "../provider.js";
import { within } from "../within.js";
import type { Dialer } from "./dial.js";
import { TOOLS_CHANGED, UNSUPPORTED_VERSION } from "./protocol.js";
import { Rpc } from "./rpc.js";
import type { Session } from "./session.js";
import type { ToolList } from "./tool-list.js";

type Listener = (method: string, params: JsonObject) => void;

const START_WAIT_MS = 8000;
const RECONNECT = { firstMs: 200, maxMs: 10_000 };
/** A session that lasted this long was no part of a crash loop. */
const STABLE_MS = 10_000;
/** A call need not wait for the backoff, but calls start a failing server no more often than this. */
const RECONNECT_GAP_MS = 250;
const MIN_SETUP_TIMEOUT_MS = 10_000;
const RELIST_GAP_MS = 100;
/** A tool list is read again when its `ttlMs` is over, but no more often than this. */
const MIN_LIST_TTL_MS = 2000;
/** The SDKs send 0 by default, which must not mean constant polling. */
const ZERO_LIST_TTL_MS = 60_000;
const REASON_LENGTH = 500;

/** Keeps one session with an MCP server alive, and what is known of the server between sessions. */
export class McpClient implements McpConnection {
  readonly kind = "mcp";
  readonly name: string;
  private session: Session | undefined;
  private greeting: Pick<Session, "capabilities" | "instructions"> = { capabilities: {}, instructions: undefined };
  private toolList: readonly ToolDefinition[] = [];
  private reason = "it has not answered yet";
  private opening: Promise<void> | undefined;
  private cancelReconnect: (() => void) | undefined;
  private cancelListExpiry: (() => void) | undefined;
  private failures = 0;
  private failedAtMs = -Infinity;
  private listIsStale = false;
  private relisting = false;
  private readonly closing = new AbortController();
  private readonly links = new Set<Rpc>();
  private readonly listeners = new Set<Listener>();
  private readonly subscribed = new Set<string>();

  constructor(
    private readonly settings: StdioUpstream | RemoteUpstream,
    private readonly dialer: Dialer,
    private readonly deps: ConnectionDeps,
  ) {
    this.name = settings.name;
  }

  tools = (): readonly ToolDefinition[] => this.toolList;
  capabilities = (): JsonObject => this.greeting.capabilities;
  instructions = (): string | undefined => this.greeting.instructions;
  health = (): Health => (this.session ? { up: true } : { up: false, reason: this.reason });

  listen(listener: Listener): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  onToolsChanged(listener: () => void): () => void {
    return this.listen((method) => method === TOOLS_CHANGED && listener());
  }

  call(name: string, args: JsonObject, options: CallOptions): Promise<Attempt> {
    return this.request("tools/call", { name, arguments: args, ...(options.meta && { _meta: options.meta }) }, options);
  }

  async start(waitMs = START_WAIT_MS): Promise<void> {
    await within(this.deps.clock, waitMs, this.open());
    if (this.opening && this.failures === 0) this.reason = `it did not answer within ${formatDuration(waitMs)}`;
  }

  async close(): Promise<void> {
    this.closing.abort();
    this.cancelListExpiry?.();
    this.cancelReconnect?.();
    [this.session, this.reason] = [undefined, "the proxy is stopping"];
    await Promise.all([...this.links].map((rpc) => rpc.close()));
    this.dialer.close();
  }

  async request(method: string, params: JsonObject, options: RequestOptions): Promise<Attempt> {
    const { clock } = this.deps;
    const untilMs = clock.now() + options.timeoutMs;
    const uri = typeof params.uri === "string" ? params.uri : "";
    if (method === "resources/unsubscribe") this.subscribed.delete(uri);
    let attempt = await this.send(method, params, options);
    // A link that turned out to be dead has not used up the request.
    if (attempt.end === "never_left" && !this.session && clock.now() < untilMs) {
      if (this.opening || clock.now() - this.failedAtMs >= RECONNECT_GAP_MS) {
        await within(clock, untilMs - clock.now(), this.open(), options.signal);
      }
      attempt = await this.send(method, params, { ...options, timeoutMs: Math.max(1, untilMs - clock.now()) });
    }
    if (method === "resources/subscribe" && attempt.end === "answered") this.subscribed.add(uri);
    return attempt;
  }

  private async send(method: string, params: JsonObject, options: RequestOptions): Promise<Attempt> {
    const { session } = this;
    if (!session) return neverLeft(this.reason);
    const tool = method === "tools/call" ? this.toolList.find(({ name }) => name === params.name) : undefined;
    const attempt = await session.request(method, params, options, tool?.inputSchema);
    if (attempt.end === "rpc_error" && attempt.error.code === UNSUPPORTED_VERSION) {
      session.rpc.ended("it has changed its protocol revision", true);
    }
    return attempt;
  }

  private open(): Promise<void> {
    this.cancelReconnect?.();
    if (this.session || this.closing.signal.aborted) return Promise.resolve();
    return (this.opening ??= this.establish().finally(() => (this.opening = undefined)));
  }

  private async establish(): Promise<void> {
    const tried: Rpc[] = [];
    const end = await this.handshake(tried).catch((error: unknown) => neverLeft(messageOf(error)));
    for (const rpc of tried) if ("end" in end || rpc !== end.session.rpc) void this.retire(rpc);
    if (this.closing.signal.aborted) return;
    if (!("end" in end)) return this.adopt(end.session, end.tools);
    this.failedAtMs = this.deps.clock.now();
    this.reconnectLater(wordsOf(end));
  }

  private async handshake(tried: Rpc[]): Promise<{ session: Session; tools: ToolList } | Failure> {
    const session = await this.dialer.dial((open) => {
      this.closing.signal.throwIfAborted();
      const rpc = new Rpc(open, this.settings, this.deps);
      this.links.add(rpc);
      tried.push(rpc);
      return rpc;
    });
    if ("end" in session) return session;
    const timeoutMs = this.setupTimeoutMs();
    await session.watch((method, params) => this.notified(method, params), timeoutMs);
    this.listIsStale = false;
    const tools = await session.listTools(timeoutMs);
    if ("end" in tools) return tools;
    await Promise.all(
      [...this.subscribed].map((uri) => session.request("resources/subscribe", { uri }, { timeoutMs })),
    );
    return session.rpc.endReason === undefined ? { session, tools } : neverLeft(session.rpc.endReason);
  }

  private adopt(session: Session, tools: ToolList): void {
    const { clock, log } = this.deps;
    const sinceMs = clock.now();
    session.rpc.onEnd = () => {
      if (this.session !== session) return;
      this.session = undefined;
      if (clock.now() - sinceMs >= STABLE_MS) this.failures = 0;
      void this.retire(session.rpc);
      this.reconnectLater(session.rpc.endReason ?? "the link ended");
    };
    this.greeting = this.session = session;
    log.info({ upstream: this.name, tools: tools.tools.length }, "upstream is connected");
    this.setTools(tools);
    for (const list of ["prompts", "resources"]) {
      if (this.failures > 0 && session.capabilities[list]) this.emit(`notifications/${list}/list_changed`, {});
    }
    void this.relist();
  }

  private async retire(rpc: Rpc): Promise<void> {
    await rpc.drain();
    this.links.delete(rpc);
  }

  private reconnectLater(why: string): void {
    const { clock, random, log, secrets } = this.deps;
    const reason = maskSecrets(why, secrets).slice(0, REASON_LENGTH);
    if (reason !== this.reason || this.failures === 0)
      log.warn({ upstream: this.name, reason }, "upstream unavailable");
    this.reason = reason;
    this.cancelReconnect = clock.after(backoffMs(RECONNECT, ++this.failures, random), () => void this.open());
  }

  private notified(method: string, params: JsonObject): void {
    if (method !== TOOLS_CHANGED) return this.emit(method, params);
    this.listIsStale = true;
    void this.relist();
  }

  /** However many changes are announced, one read runs at a time. */
  private async relist(): Promise<void> {
    if (this.relisting) return;
    this.relisting = true;
    while (this.listIsStale && this.session) {
      const { session } = this;
      this.listIsStale = false;
      const tools = await session.listTools(this.setupTimeoutMs());
      if ("end" in tools) session.rpc.ended(`tools/list failed: ${wordsOf(tools)}`, true);
      else if (session === this.session) this.setTools(tools);
      await sleep(this.deps.clock, RELIST_GAP_MS, this.closing.signal);
    }
    this.relisting = false;
  }

  private setTools({ tools, ttlMs }: ToolList): void {
    this.cancelListExpiry?.();
    if (ttlMs !== undefined) {
      const waitMs = ttlMs > 0 ? Math.max(ttlMs, MIN_LIST_TTL_MS) : ZERO_LIST_TTL_MS;
      this.cancelListExpiry = this.deps.clock.after(waitMs, () => this.notified(TOOLS_CHANGED, {}));
    }
    if (JSON.stringify(tools) === JSON.stringify(this.toolList)) return;
    this.toolList = tools;
    this.emit(TOOLS_CHANGED, {});
  }

  private emit(method: string, params: JsonObject): void {
    for (const listener of this.listeners) {
      try {
        listener(method, params);
      } catch (error) {
        this.deps.log.error({ upstream: this.name, method, error: messageOf(error) }, "could not relay a notification");
      }
    }
  }

  private setupTimeoutMs(): number {
    return Math.max(this.settings.timeoutMs, MIN_SETUP_TIMEOUT_MS);
  }
}
