import type { JsonObject } from "../base/json.js";
import type { ApprovalFilter, AuditFilter, CallFilter, IncidentFilter, RunFilter } from "./filters.js";
import type {
  Approval,
  AuditPage,
  Call,
  Connection,
  CheckedVerdict,
  Decision,
  Failure,
  Finding,
  Incident,
  Message,
  NewMessage,
  OpenedRun,
  Page,
  Resolution,
  ResolvedIncidents,
  Run,
  RunUndo,
  UndoPreview,
  Verdict,
} from "./shapes.js";
import { runTurn, type Turn, type TurnAgent, type TurnOptions } from "./turn.js";

export type * from "./filters.js";
export type * from "./shapes.js";
export type { Turn, TurnAgent, TurnOptions } from "./turn.js";
export type { Receipt } from "../model/receipt.js";
export { visible } from "../base/visible.js";
export { verifyWebhook, WebhookVerificationError } from "./webhook.js";

/** An expression is CEL text or a JSON Logic object. */
type Expression = string | JsonObject;

export interface RunTerms {
  agent: string;
  /** The person that the agent acts for. */
  user?: string | { id: string; roles?: string[] };
  subject?: JsonObject;
  allow?: string[];
  may_change?: { read: string; fields?: string[] }[];
  end_state?: { id?: string; when?: Expression; for_each?: Expression; require: Expression; message?: string }[];
  on_failure?: "undo";
  isolated?: boolean;
  /** A duration, such as `2h`. */
  expire?: string;
}

export interface FinishOptions {
  /** With `wait`, pending holds are left for people to decide, and the verdict comes once they have. */
  holds?: "withdraw" | "wait";
  /** Stops the waiting. The run still gets its verdict. */
  signal?: AbortSignal;
}

const ASK_EVERY_MS = 1000;

export interface ClientOptions {
  /** Where the proxy listens, without `/mcp`. */
  url: string;
  /** An API key or a JWT, or a function that gives a fresh one. */
  key: string | (() => string | Promise<string>);
  /** Two minutes by default, since finishing a run waits for its calls. */
  timeoutMs?: number;
  fetch?: typeof fetch;
}

/** An error response from the proxy. If the proxy is unreachable, `fetch`'s own error is thrown instead. */
export class ReadbackError extends Error {
  override readonly name = "ReadbackError";
  /** Undefined if the answer came from something in front of the proxy. */
  readonly code: Failure["error"]["code"] | undefined;
  readonly problems: NonNullable<Failure["error"]["problems"]>;
  /** For a refused undo: how the record differs from what the write left. */
  readonly findings: Finding[];

  constructor(
    readonly status: number,
    failure: Failure["error"] | undefined,
  ) {
    super(failure?.message ?? `Unexpected answer with HTTP status ${status}.`);
    this.code = failure?.code;
    this.problems = failure?.problems ?? [];
    this.findings = failure?.findings ?? [];
  }
}

/** The HTTP API's client, for orchestrators and approval services. It never retries. */
export class ReadbackClient {
  /** Where an agent connects, with its key or a run's token. */
  readonly mcpUrl: string;
  readonly #base: string;
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    this.#options = options;
    this.#base = options.url.replace(/\/+$/, "");
    this.mcpUrl = `${this.#base}/mcp`;
  }

  openRun(terms: RunTerms): Promise<OpenedRun> {
    return this.#request(["runs"], { body: terms });
  }

  postMessages(id: string, messages: NewMessage[]): Promise<{ messages: number }> {
    return this.#request(["runs", id, "messages"], { body: { messages } });
  }

  listMessages(id: string): Promise<{ items: Message[] }> {
    return this.#request(["runs", id, "messages"]);
  }

  /** The verdict that finishing would give if `reply` were sent. The run stays open. */
  checkRun(id: string, reply?: string): Promise<CheckedVerdict> {
    return this.#request(["runs", id, "check"], { body: { reply } });
  }

  /** One turn of an agent: posts the messages, checks the reply, gives one chance to mend it, and finishes the run. */
  turn(id: string, prompt: string, agent: TurnAgent, options: TurnOptions = {}): Promise<Turn> {
    return runTurn(this, id, prompt, agent, options);
  }

  async finishRun(id: string, { holds, signal }: FinishOptions = {}): Promise<Verdict> {
    for (;;) {
      const answer = await this.#request<Verdict | Run>(["runs", id, "finish"], { body: { holds } });
      if ("passed" in answer) return answer;
      await new Promise((resolve) => setTimeout(resolve, ASK_EVERY_MS));
      signal?.throwIfAborted();
    }
  }

  listRuns(query: RunFilter = {}): Promise<Page<Run>> {
    return this.#request(["runs"], { query });
  }

  getRun(id: string): Promise<Run> {
    return this.#request(["runs", id]);
  }

  listApprovals(query: ApprovalFilter = {}): Promise<Page<Approval>> {
    return this.#request(["approvals"], { query });
  }

  getApproval(id: string): Promise<Approval> {
    return this.#request(["approvals", id]);
  }

  decide(id: string, decision: Decision["decision"], reason?: string): Promise<Approval> {
    return this.#request(["approvals", id, "decision"], { body: { decision, reason } });
  }

  listCalls(query: CallFilter = {}): Promise<Page<Call>> {
    return this.#request(["calls"], { query });
  }

  getCall(id: string): Promise<Call> {
    return this.#request(["calls", id]);
  }

  /** Returns the undo's own record. Only `outcome: "verified"` means that the write was taken back. */
  undoCall(id: string): Promise<Call> {
    return this.#request(["calls", id, "undo"], { body: {} });
  }

  undoRun(id: string): Promise<RunUndo> {
    return this.#request(["runs", id, "undo"], { body: {} });
  }

  previewCallUndo(id: string): Promise<UndoPreview> {
    return this.#request(["calls", id, "undo"]);
  }

  previewRunUndo(id: string): Promise<{ items: UndoPreview[] }> {
    return this.#request(["runs", id, "undo"]);
  }

  listIncidents(query: IncidentFilter = {}): Promise<Page<Incident>> {
    return this.#request(["incidents"], { query });
  }

  getIncident(id: string): Promise<Incident> {
    return this.#request(["incidents", id]);
  }

  resolve(id: string, resolution: Resolution["resolution"], reason?: string, calls?: string[]): Promise<Incident> {
    return this.#request(["incidents", id, "resolve"], { body: { resolution, reason, calls } });
  }

  resolveMany(ids: string[], resolution: Resolution["resolution"], reason?: string): Promise<ResolvedIncidents> {
    return this.#request(["incidents", "resolve"], { body: { ids, resolution, reason } });
  }

  listAudit(query: AuditFilter = {}): Promise<AuditPage> {
    return this.#request(["audit"], { query });
  }

  /** The upstreams that take this caller's own credential. */
  listConnections(): Promise<{ items: Connection[] }> {
    return this.#request(["connections"]);
  }

  connect(upstream: string, token: string): Promise<Connection> {
    return this.#request(["connections", upstream], { method: "PUT", body: { token } });
  }

  disconnect(upstream: string): Promise<Connection> {
    return this.#request(["connections", upstream], { method: "DELETE" });
  }

  async #request<T>(
    path: string[],
    { query = {}, body, method = body ? "POST" : "GET" }: { query?: object; body?: object; method?: string } = {},
  ): Promise<T> {
    const { key, timeoutMs = 120_000, fetch: send = fetch } = this.#options;
    const url = new URL(`${this.#base}/v1/${path.map(encodeURIComponent).join("/")}`);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, String(value));
    const authorization = `Bearer ${typeof key === "function" ? await key() : key}`;
    const response = await send(url, {
      method,
      headers: { authorization, ...(body && { "content-type": "application/json" }) },
      ...(body && { body: JSON.stringify(body) }),
      redirect: "manual",
      signal: AbortSignal.timeout(timeoutMs),
    });
    if (response.ok) return (await response.json()) as T;
    const failure = (await response.json().catch(() => null)) as Partial<Failure> | null;
    throw new ReadbackError(response.status, failure?.error);
  }
}
