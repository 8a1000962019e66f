import type { Log } from "../../base/log.js";
import type { ToolDefinition } from "../../base/mcp.js";
import { didYouMean } from "../../base/nearest.js";
import { Refusal } from "../../base/refusal.js";
import type { Settings } from "../../config/settings.js";
import type { Identity } from "../../model/receipt.js";
import type { Connection } from "../connection.js";
import { Upstream } from "../upstream.js";
import type { Upstreams } from "../upstreams.js";
import { UserCredential } from "./credential.js";
import { isPerUser, type NewGrant, type NoGrant, type PerUserUpstream } from "./grant.js";
import { type GrantDeps, Grants } from "./grants.js";
import { Invitations } from "./invitation.js";
import { UserLink } from "./user-link.js";

/** A user's session is closed after this long with no use, and opened again by their next call. */
const IDLE_MS = 5 * 60_000;
const SWEEP_EVERY_MS = 2000;

interface Deps extends Omit<GrantDeps, "secrets"> {
  settings: Settings;
  wrap?: ((connection: Connection) => Connection) | undefined;
}

/** `invited`: the user has been told how to connect, and may do so in another process. */
type Own = { link: UserLink; upstream: Upstream; usedAtMs: number; invited: boolean };

/** All upstreams. One with `user_auth` has a session, a breaker and a retry budget for each user. */
export class UserUpstreams implements Upstreams {
  readonly perUser: readonly PerUserUpstream[];
  readonly invitations: Invitations;
  private readonly grants = new Map<string, Grants>();
  private readonly own = new Map<string, Own>();
  private readonly listeners = new Set<(user: string) => void>();
  private cancelSweep: (() => void) | undefined;
  private closed = false;

  /** `shared` has no MCP server with `user_auth`, since there is no account with which to reach one. */
  constructor(
    private readonly shared: ReadonlyMap<string, Upstream>,
    private readonly deps: Deps,
  ) {
    const { settings, store } = deps;
    this.perUser = [...settings.upstreams.values()].filter(isPerUser);
    this.invitations = new Invitations(settings, store.vault);
    for (const each of this.perUser)
      this.grants.set(each.name, new Grants(each, { ...deps, secrets: settings.secrets }));
  }

  get(name: string, user?: Pick<Identity, "id">): Upstream | undefined {
    return user && this.grants.has(name) ? this.use(name, user.id).upstream : this.shared.get(name);
  }

  values(): Iterable<Upstream> {
    return this.shared.values();
  }

  isPerUser(name: string): boolean {
    return this.grants.has(name);
  }

  /** Throws a Refusal for an upstream without `user_auth`. */
  grantsOf(name: string): Grants {
    const grants = this.grants.get(name);
    if (grants) return grants;
    const hint = didYouMean(name, this.grants.keys());
    throw new Refusal("not_found", `There is no such upstream with user_auth${hint ? `; ${hint}` : "."}`);
  }

  /** Makes the upstream ready for this user's calls, or says why they have no credential for it. Never rejects. */
  async ready(name: string, user: string): Promise<NoGrant | undefined> {
    return this.grants.has(name) ? this.use(name, user).link.ready() : undefined;
  }

  /** What the last `ready` found. */
  problemOf(name: string, user: string): NoGrant | undefined {
    return this.own.get(keyOf(name, user))?.link.problem;
  }

  /** The tools that an MCP server last listed for this user, in this process. */
  toolsOf(name: string, user: string): readonly ToolDefinition[] | undefined {
    const tools = this.own.get(keyOf(name, user))?.link.tools;
    return tools?.length ? tools : undefined;
  }

  /** Says what is wrong and how to connect, and watches for the user to do so. */
  invite(name: string, user: string, problem: NoGrant): string {
    this.use(name, user).invited = true;
    return this.invitations.describe(this.grantsOf(name).upstream, user, problem);
  }

  /** Keeps a caller's JWT for the upstreams that exchange it. */
  present(user: string, jwt: string): void {
    for (const grants of this.grants.values())
      if (grants.upstream.userAuth.kind === "exchange") grants.present(user, jwt);
  }

  async connect(name: string, user: string, grant: NewGrant): Promise<void> {
    await this.grantsOf(name).save(user, grant);
    void this.own.get(keyOf(name, user))?.link.ready();
  }

  async disconnect(name: string, user: string): Promise<void> {
    await this.grantsOf(name).remove(user);
    await this.own.get(keyOf(name, user))?.link.ready();
  }

  onToolsChanged(listener: (user: string) => void): void {
    this.listeners.add(listener);
  }

  /** Closes the users' sessions. The shared connections are their owner's to close. */
  async close(): Promise<void> {
    this.closed = true;
    this.cancelSweep?.();
    await Promise.all([...this.own.values()].map(({ link }) => link.close()));
    for (const grants of this.grants.values()) await grants.idle();
  }

  private use(name: string, user: string): Own {
    const own = this.own.get(keyOf(name, user)) ?? this.create(name, user);
    own.usedAtMs = this.deps.clock.now();
    return own;
  }

  private create(name: string, user: string): Own {
    const { clock, random, settings, wrap } = this.deps;
    const { bounds, secrets } = settings;
    const grants = this.grantsOf(name);
    const api = this.shared.get(name)?.connection;
    const deps = {
      clock,
      random,
      bounds,
      secrets,
      log: logFor(this.deps.log, user),
      credential: new UserCredential(grants, user, clock),
      describe: (problem: NoGrant) => this.invitations.describe(grants.upstream, user, problem),
      onToolsChanged: () => this.listeners.forEach((listener) => listener(user)),
      // What was cached through one account must not answer for the next.
      onGrant: (id: string | undefined): void => void (upstream.owner = JSON.stringify([user, id])),
    };
    const link = new UserLink(grants.upstream, deps, api);
    const connection = api || !wrap ? link.connection : wrap(link.connection);
    const limits = { timeoutMs: grants.upstream.timeoutMs, maxSteps: bounds.steps };
    const upstream: Upstream = new Upstream(connection, { clock, random, secrets, ...limits }, JSON.stringify([user]));
    const own = { link, upstream, usedAtMs: 0, invited: false };
    this.own.set(keyOf(name, user), own);
    if (this.closed) void link.close();
    else this.cancelSweep ??= clock.after(SWEEP_EVERY_MS, () => this.sweep());
    return own;
  }

  private sweep(): void {
    const { clock } = this.deps;
    for (const [key, own] of this.own) {
      const { link } = own;
      if (link.requests > 0) own.usedAtMs = clock.now();
      own.invited &&= link.problem?.problem === "not_connected";
      if (clock.now() - own.usedAtMs >= IDLE_MS) {
        this.own.delete(key);
        void link.close();
      } else if (own.invited) void link.ready();
    }
    this.cancelSweep = this.own.size > 0 ? clock.after(SWEEP_EVERY_MS, () => this.sweep()) : undefined;
  }
}

function keyOf(upstream: string, user: string): string {
  return `${upstream} ${user}`;
}

function logFor(log: Log, user: string): Log {
  const at = (level: keyof Log) => (fields: object, message: string) => log[level]({ ...fields, user }, message);
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}
