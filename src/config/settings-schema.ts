import { z } from "zod";
import { count, duration, filledList, group, list, listSection, mapSection, name } from "./fields.js";
import { positiveDuration, size, text } from "./fields.js";
import { secretKeySchema } from "./secret-key.js";
import { EVENT_TYPES } from "./settings.js";
import { userAuthSchema } from "./user-auth.js";

export const LISTEN_PATTERN = /^(?:(?:\[([0-9A-Fa-f:.]+)\]|([\w.-]+)):)?(\d{1,5})$/;

const url = z
  .string()
  .refine((value) => /^https?:\/\//i.test(value) && URL.canParse(value), "must be a URL; start it with https://");

const headers = z.record(
  z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "is not a header's name"),
  z
    .string()
    .trim()
    .regex(/^[\t -~\xA0-\xFF]*$/, "holds a character that a header cannot carry; look for a line break"),
);

const transport = z.enum(["auto", "http", "streamable-http", "sse", "stdio"]);

const upstream = z.strictObject({
  command: text.optional().describe("The program of an MCP server that speaks over standard input and output."),
  args: list(z.string()).nullish().describe("The program's arguments."),
  env: z.record(text, z.string()).nullish().describe("The program's environment, beside PATH and HOME."),
  cwd: text.optional().describe("The program's working folder. Default: the folder of this file."),
  url: url.optional().describe("The address of a remote MCP server."),
  headers: headers.nullish().describe("Sent with every request to `url` or `http`."),
  transport: transport.optional().describe("Default: auto, which tries Streamable HTTP and then HTTP+SSE."),
  type: transport.optional().describe("The same as `transport`, as mcp.json spells it."),
  oauth: z
    .strictObject({
      token_url: url,
      client_id: text,
      client_secret: text,
      scope: text.optional(),
      resource: z
        .union([z.literal(false), text])
        .optional()
        .describe("The `resource` parameter. Default: `url`. Entra ID needs false."),
    })
    .optional()
    .describe("OAuth client credentials for `url`."),
  user_auth: userAuthSchema.optional().describe("Calls to `url` or `http` carry their own user's credential."),
  sql: text.optional().describe("A postgres:// URL, or the path of a SQLite file."),
  tools: z.boolean().optional().describe("For PostgreSQL: offer describe, query and execute. Default: lookups only."),
  max_changes: count.optional().describe("`execute` refuses a statement that changes more rows. Default: 10000."),
  max_rows: count.optional().describe("A lookup that gives more rows fails, and `query` is truncated. Default: 1000."),
  http: url.optional().describe("The base URL of a REST API. Without `openapi`, it serves only lookups."),
  openapi: text
    .optional()
    .describe("The path of the OpenAPI or Swagger file of `http`, whose operations become tools."),
  max_bytes: size.optional().describe("A longer answer from `http` fails. Default: bounds.message_bytes."),
  adapter: text.optional().describe("The path of its adapter, or the name of a shipped one."),
  timeout: positiveDuration.prefault("30s").describe("How long one request may take."),
  prefix: z
    .string()
    .regex(/^[\w-]*$/, "cannot be part of a tool's name; use letters, digits, _ and -")
    .optional()
    .describe("Put before its tools' names, for when two upstreams share one."),
  sampling: z.boolean().optional().describe("Whether it may ask the client's model for completions. Default: false."),
});

const identity = z.strictObject({
  key: z
    .string()
    .trim()
    .regex(/^[!-~]+$/, "must be a key that fits in a header; use visible ASCII characters, with no spaces")
    .optional()
    .describe("Its API key, sent as `Authorization: Bearer <key>`."),
  key_sha256: z
    .string()
    .regex(/^[0-9A-Fa-f]{64}$/, "must be 64 hex digits; `printf %s KEY | sha256sum` prints them")
    .optional()
    .describe("The SHA-256 of its key, which keeps the key itself off this machine."),
  roles: listSection(name).describe("agent, orchestrator, approver, auditor, and any labels for policies."),
});

const channel = z.strictObject({
  webhook: url.optional().describe("Where events are posted, as Standard Webhooks."),
  secret: filledList(text)
    .optional()
    .describe("Signs the webhook. Give two while rotating it. Optional with a template."),
  headers: z.record(z.string(), text).optional().describe("Sent with each webhook."),
  template: text.optional().describe("A YAML or JSON file that gives the webhook's body, or `teams` or `pagerduty`."),
  email: z
    .strictObject({
      smtp: z.url({ protocol: /^smtps?$/, error: "must be an smtp:// or smtps:// URL" }).describe("The mail server."),
      from: text.describe("The sender's address."),
      to: filledList(text).describe("The recipients."),
    })
    .optional()
    .describe("Sends plain-text email."),
  slack: z
    .strictObject({
      token: text.describe("The bot's token."),
      signing_secret: text.describe("Proves that a button press came from Slack."),
      channel: text.describe("The channel's id."),
      users: mapSection(text, text).describe("Which identity each Slack user id stands for."),
      api_url: url.default("https://slack.com/api").describe("The base URL of Slack's Web API."),
    })
    .optional()
    .describe("Posts to Slack, with buttons that decide a hold."),
  events: filledList(z.enum(EVENT_TYPES)).optional().describe("What it is told of. Default: everything."),
  roles: filledList(name).optional().describe("Tell it only of holds that one of these roles can decide."),
});

const claims = {
  roles_claim: text.default("roles").describe("The claim that lists the roles."),
  id_claim: text.default("sub").describe("The claim that names the identity."),
};

export const settingsSchema = z
  .strictObject({
    listen: z
      .string()
      .regex(LISTEN_PATTERN, "must be a host and a port; write it like 127.0.0.1:8750")
      .default("127.0.0.1:8750")
      .describe("Where `readback serve` listens. Port 0 takes any free port."),
    public_url: url.optional().describe("The proxy's address as people reach it, for links in notifications."),
    store: text.default("./readback.db").describe("The path of a SQLite file, or a postgres:// URL."),
    policies: list(text).describe("Policy files, folders of them, or names of shipped policies."),
    mode: z
      .enum(["enforce", "shadow"])
      .default("enforce")
      .describe("In shadow mode, rules, limits and holds are recorded but not enforced."),
    clock: text.optional().describe("Pins `now` in conditions, for tests: 2025-10-01T13:00:00Z."),
    deadline: positiveDuration.prefault("50s").describe("Every call is answered within it."),
    upstreams: z
      .record(z.string().regex(/^[\w-]+$/, "cannot name an upstream; use letters, digits, _ and -"), upstream)
      .describe("The systems behind the proxy, by name."),
    identities: mapSection(text, identity).describe("Who may connect, by name."),
    jwt: z
      .strictObject({
        issuer: text,
        audience: text,
        jwks_url: url,
        scopes: filledList(z.string().regex(/^[!#-[\]-~]+$/, "must be one scope, with no space or quote"))
          .optional()
          .describe("The scopes that clients are told to ask for."),
        ...claims,
      })
      .optional()
      .describe("Accepts bearer tokens that this issuer signed."),
    oidc: z
      .strictObject({
        issuer: url,
        client_id: text,
        client_secret: text.optional(),
        scope: text.default("openid profile email"),
        ...claims,
      })
      .optional()
      .describe("Signs people in to the console through OpenID Connect."),
    console: group({
      enabled: z.boolean().default(true).describe("Whether `readback serve` serves it."),
      session: positiveDuration.prefault("12h").describe("How long a sign-in lasts."),
      key_sign_in: z.boolean().default(true).describe("Whether an API key signs in. Turn it off to require `oidc`."),
    }).describe("The web console."),
    approvals: group({
      wait: duration
        .optional()
        .describe(
          "How long a call waits for a decision before it answers `held`. Unset: 40s, but 3s for a first request with no progress token.",
        ),
      expire: positiveDuration.prefault("24h").describe("How long a hold can be decided."),
      max_pending: count.default(50).describe("How many holds one agent may have open."),
    }).describe("Holds."),
    runs: group({
      expire: positiveDuration.prefault("24h").describe("How long a run's token works."),
      idle: positiveDuration.prefault("30m").describe("An implicit run is finished after this long with no call."),
    }).describe("Runs."),
    channels: mapSection(text, channel).describe("Who is told of holds and incidents, by name."),
    audit: group({
      key_file: text.optional().describe("The Ed25519 private key that signs checkpoints."),
      checkpoint_every: positiveDuration.prefault("5m").describe("How often the log's head is signed."),
      retain: positiveDuration.optional().describe("How long records are kept. Default: for ever."),
    }).describe("The audit log."),
    secret_key: secretKeySchema
      .optional()
      .describe("Encrypts users' tokens and `secret_args`. To rotate it, give [new, old]."),
    secret_key_file: text.optional().describe("A file with `secret_key` in it, one key to a line."),
    allowed_origins: listSection(url).describe("Origins whose pages may call the proxy, beside its own."),
    bounds: group({
      message_bytes: size.prefault("32MB").describe("The size of one message."),
      depth: count.default(128).describe("How deep a message may nest."),
      requests_per_second: z.number().positive().optional().describe("For each identity. Default: no cap."),
      concurrent_calls: count.default(1024).describe("Calls in progress."),
      sessions: count.default(10_000).describe("Open MCP sessions."),
      lookups: count.default(256).describe("Lookups for one decision."),
      steps: count.default(1_000_000).describe("Steps of list macros and `let` calls in one condition."),
      history: count.default(10_000).describe("Earlier calls of a run that `history` can hold."),
    }).describe("Past one of these, a request is refused."),
    log_level: z.enum(["debug", "info", "warn", "error", "silent"]).default("info").describe("How much is logged."),
  })
  .meta({ title: "readback.yaml", description: "Where things are: upstreams, identities, the store and channels." });

export type SettingsFile = z.output<typeof settingsSchema>;
