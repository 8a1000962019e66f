import type { Template } from "../expr/types.js";
import type { Identity } from "../model/receipt.js";
import type { UserAuth } from "./user-auth.js";

/** readback.yaml, with variables filled in, paths made absolute and defaults applied. */
export interface Settings {
  file: string;
  listen: { host: string; port: number };
  publicUrl: string | undefined;
  store: StoreLocation;
  mode: "enforce" | "shadow";
  pinnedNowMs: number | undefined;
  deadlineMs: number;
  policyPaths: string[];
  upstreams: ReadonlyMap<string, UpstreamSettings>;
  identities: ReadonlyMap<string, IdentitySettings>;
  jwt: JwtSettings | undefined;
  oidc: OidcSettings | undefined;
  console: { enabled: boolean; sessionMs: number; keySignIn: boolean };
  /** `firstWaitMs`, if set, is for the request that begins a hold and has no progress token. */
  approvals: { waitMs: number; firstWaitMs: number | undefined; expireMs: number; maxPending: number };
  runs: { expireMs: number; idleMs: number };
  channels: ReadonlyMap<string, ChannelSettings>;
  audit: { keyFile: string | undefined; checkpointEveryMs: number; retainMs: number | undefined };
  /** Encrypts users' tokens and `secret_args`. Of several, the first is the current one. */
  secretKey: string | readonly string[] | undefined;
  secretKeyFile: string | undefined;
  /** Origins whose pages may call the proxy, beside its own. */
  allowedOrigins: string[];
  bounds: Bounds;
  logLevel: "debug" | "info" | "warn" | "error" | "silent";
  /** Every key, token and password above, so that they can be masked in logs and error texts. */
  secrets: string[];
}

export type StoreLocation = { kind: "sqlite"; path: string } | { kind: "postgres"; url: string };

export interface Bounds {
  messageBytes: number;
  depth: number;
  /** Per identity. */
  requestsPerSecond: number | undefined;
  concurrentCalls: number;
  sessions: number;
  lookups: number;
  steps: number;
  history: number;
}

interface UpstreamBase {
  name: string;
  /** The adapter's file, if it has one. */
  adapterPath: string | undefined;
  timeoutMs: number;
}

interface McpBase extends UpstreamBase {
  prefix: string;
  sampling: boolean;
}

export interface StdioUpstream extends McpBase {
  kind: "stdio";
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

export interface RemoteUpstream extends McpBase {
  kind: "remote";
  userAuth?: UserAuth | undefined;
  url: string;
  headers: Record<string, string>;
  /** `auto` tries Streamable HTTP, then the older HTTP+SSE. */
  transport: "auto" | "http" | "sse";
  oauth:
    | {
        tokenUrl: string;
        clientId: string;
        clientSecret: string;
        scope: string | undefined;
        resource?: string | false | undefined;
      }
    | undefined;
}

export interface SqlUpstream extends UpstreamBase {
  kind: "sql";
  database: StoreLocation;
  maxRows: number;
}

/** A PostgreSQL database that agents use through `describe`, `query` and `execute`. */
export interface SqlToolsUpstream extends SqlUpstream {
  maxChanges: number;
  prefix: string;
}

export interface HttpUpstream extends UpstreamBase {
  kind: "http";
  userAuth?: UserAuth | undefined;
  baseUrl: string;
  headers: Record<string, string>;
  maxBytes: number;
}

/** An HTTP API whose operations are tools. */
export interface RestUpstream extends HttpUpstream {
  openapi: { file: string };
  prefix: string;
}

export type UpstreamSettings =
  StdioUpstream | RemoteUpstream | SqlUpstream | SqlToolsUpstream | HttpUpstream | RestUpstream;

export function sqlToolUpstreams({ upstreams }: Pick<Settings, "upstreams">): string[] {
  return [...upstreams.values()].filter((each) => each.kind === "sql" && servesTools(each)).map(({ name }) => name);
}

/** The others only serve lookups. */
export function servesTools(upstream: UpstreamSettings): upstream is UpstreamSettings & { prefix: string } {
  return "prefix" in upstream;
}

export interface IdentitySettings extends Identity {
  /** SHA-256 of its key, in hex. None for an identity that only signs in through Slack, a JWT or OpenID Connect. */
  keyHash: string | undefined;
}

export interface JwtSettings {
  issuer: string;
  audience: string;
  jwksUrl: string;
  scopes?: string[] | undefined;
  rolesClaim: string;
  idClaim: string;
}

export interface OidcSettings {
  issuer: string;
  clientId: string;
  clientSecret: string | undefined;
  scope: string;
  rolesClaim: string;
  idClaim: string;
}

export const EVENT_TYPES = [
  "approval.requested",
  "approval.decided",
  "incident.opened",
  "incident.resolved",
  "run.finished",
] as const;
export type EventType = (typeof EVENT_TYPES)[number];

interface ChannelBase {
  name: string;
  events: readonly EventType[];
  /** If given, the channel hears only of holds that one of these roles can decide. */
  roles: string[] | undefined;
}

export interface WebhookChannel extends ChannelBase {
  kind: "webhook";
  url: string;
  /** More than one while a secret is being rotated. */
  secrets: string[];
  /** With lower-case names. */
  headers: Record<string, string>;
  /** The body to send in place of the event. */
  template: Template | undefined;
}

export interface EmailChannel extends ChannelBase {
  kind: "email";
  smtp: string;
  from: string;
  to: string[];
}

export interface SlackChannel extends ChannelBase {
  kind: "slack";
  token: string;
  signingSecret: string;
  channel: string;
  /** Slack user id to identity. */
  users: Record<string, string>;
  apiUrl: string;
}

export type ChannelSettings = WebhookChannel | SlackChannel | EmailChannel;
