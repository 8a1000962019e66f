import type { ToolDefinition } from "../../base/mcp.js";
import { neverLeft } from "../attempt.js";
import { connect } from "../connect.js";
import type { Connection, McpConnection } from "../connection.js";
import type { ConnectionDeps } from "../deps.js";
import { intercept } from "../intercept.js";
import { type Attempt, type Health, isStarting } from "../provider.js";
import type { UserCredential } from "./credential.js";
import type { NoGrant, PerUserUpstream } from "./grant.js";

export interface LinkDeps extends ConnectionDeps {
  credential: UserCredential;
  /** What to tell the user of a problem, with the way to connect. */
  describe(problem: NoGrant): string;
  onToolsChanged(): void;
  /** Told which grant each check found, if any. */
  onGrant(id: string | undefined): void;
}

type Session = { grant: string; client: McpConnection; requests: number; retired: boolean };

const NO_TOOLS: readonly ToolDefinition[] = [];

/** One user's way to one upstream. Nothing goes through it without that user's credential. */
export class UserLink {
  readonly connection: Connection;
  /** Why the last check found no usable credential. */
  problem: NoGrant | undefined;
  /** The user's own, as last listed. An HTTP API's tools are the same for everyone, and are not here. */
  tools = NO_TOOLS;
  requests = 0;
  private session: Session | undefined;
  private opening: Promise<NoGrant | undefined> | undefined;
  private closed = false;

  /** An HTTP API keeps no session, so its users share the `api` connection and each request brings its credential. */
  constructor(
    private readonly upstream: PerUserUpstream,
    private readonly deps: LinkDeps,
    api: Connection | undefined,
  ) {
    const { credential } = deps;
    this.connection = api
      ? intercept(api, {
          call: (provider, name, args, options) =>
            this.send(() => provider.call(name, args, { ...options, credential })),
          read: (source, path, values, options) =>
            this.send(() => source.read(path, values, { ...options, credential })),
        })
      : this.mcpConnection();
  }

  /** Checks the credential, renews it if it is due, and opens the user's session with an MCP server. Never rejects. */
  async ready(): Promise<NoGrant | undefined> {
    const grant = await this.deps.credential.load();
    this.deps.onGrant("problem" in grant ? undefined : grant.id);
    if ("problem" in grant && grant.problem !== "unavailable") this.retire();
    if ("problem" in grant) return (this.problem = grant);
    if (this.upstream.kind !== "remote") return (this.problem = undefined);
    if (this.session?.grant !== grant.id || this.isRefused())
      this.opening ??= this.open(grant.id).finally(() => (this.opening = undefined));
    return (this.problem = await this.opening);
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.session?.client.close();
  }

  private async open(grant: string, mayRenew = true): Promise<NoGrant | undefined> {
    const { credential } = this.deps;
    this.retire();
    const client = (await connect(this.upstream, this.deps)) as McpConnection;
    if (this.closed) return { problem: "unavailable", detail: "the proxy is stopping" };
    const session = (this.session = { grant, client, requests: 0, retired: false });
    const takeTools = (): void => {
      if (this.session !== session || !client.health().up || this.tools === client.tools()) return;
      const changed = JSON.stringify(this.tools) !== JSON.stringify(client.tools());
      this.tools = client.tools();
      if (changed) this.deps.onToolsChanged();
    };
    client.onToolsChanged(takeTools);
    // The proxy starts without a slow shared server, but here a call has nothing else to wait for.
    const untilMs = this.deps.clock.now() + this.upstream.timeoutMs;
    do await client.start();
    while (!this.closed && !session.retired && isStarting(client.health()) && this.deps.clock.now() < untilMs);
    takeTools();
    if (!this.isRefused()) return undefined;
    // Left open, it would go on trying the refused token.
    this.retire();
    if (!mayRenew || !credential.canRenew) return { problem: "refused" };
    const renewed = await credential.load();
    return "problem" in renewed ? renewed : this.open(renewed.id, false);
  }

  private isRefused(): boolean {
    return this.deps.credential.isRefused && this.session?.client.health().up === false;
  }

  /** A request that has left is let finish, since its answer may be all that says what happened. */
  private retire(): void {
    const { session } = this;
    this.session = undefined;
    if (!session) return;
    session.retired = true;
    if (session.requests === 0) void session.client.close();
  }

  private async send(request: () => Promise<Attempt>): Promise<Attempt> {
    const { credential } = this.deps;
    this.requests += 1;
    try {
      const problem = await this.ready();
      if (problem?.problem === "unavailable") return neverLeft(this.deps.describe(problem));
      if (problem)
        return { end: "never_left", detail: this.deps.describe(problem), unusable: true, noCredential: true };
      const attempt = credential.mask(await request());
      if (attempt.end !== "http_error" || attempt.status !== 401) return attempt;
      if (credential.canRenew) return { ...attempt, renewable: true };
      return { ...attempt, body: `${attempt.body}\n${this.deps.describe({ problem: "refused" })}` };
    } finally {
      this.requests -= 1;
    }
  }

  private inSession(request: (client: McpConnection) => Promise<Attempt>): Promise<Attempt> {
    return this.send(async () => {
      const { session } = this;
      if (!session) return neverLeft("the user's session has ended");
      session.requests += 1;
      return request(session.client).finally(() => {
        if (--session.requests === 0 && session.retired) void session.client.close();
      });
    });
  }

  private health(): Health {
    if (this.problem) return { up: false, reason: this.deps.describe(this.problem) };
    return this.session?.client.health() ?? { up: false, reason: "it has not answered yet" };
  }

  /** It outlasts the user's sessions. What a server says outside a request is not relayed. */
  private mcpConnection(): McpConnection {
    const unheard = () => (): void => undefined;
    return {
      kind: "mcp",
      name: this.upstream.name,
      start: async () => {
        if (!this.session?.client.health().up) await this.ready();
      },
      close: () => this.close(),
      health: () => this.health(),
      tools: () => this.tools,
      capabilities: () => this.session?.client.capabilities() ?? {},
      instructions: () => this.session?.client.instructions(),
      call: (...call) => this.inSession((client) => client.call(...call)),
      request: (...request) => this.inSession((client) => client.request(...request)),
      onToolsChanged: unheard,
      listen: unheard,
    };
  }
}
