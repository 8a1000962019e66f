import { resolve } from "node:path";
import { sha256 } from "../base/json.js";
import { channelSettings } from "./channel-settings.js";
import { Document } from "./document.js";
import { absolute, databaseAt, findFile } from "./paths.js";
import type { SourceFile } from "./rulebook.js";
import { readSecretKey } from "./secret-key.js";
import { maskValues, secretsOf } from "./secrets.js";
import { type IdentitySettings, type Settings } from "./settings.js";
import { LISTEN_PATTERN, type SettingsFile, settingsSchema } from "./settings-schema.js";
import { upstreamSettings } from "./upstream-settings.js";
import { checkSecretKey } from "./user-auth.js";
import { type Environment, fillVariables } from "./variables.js";

export function isLoopback(host: string): boolean {
  return /^(localhost|::1|127(\.\d{1,3}){3})$/i.test(host);
}

export function readSettings(source: SourceFile, env: Environment): Settings {
  const document = new Document(source, maskValues);
  const filled = fillVariables(document, env);
  const file = document.parse(settingsSchema);
  if (file) {
    checkSecretKey(document, file.upstreams, file.secret_key ?? file.secret_key_file);
    file.secret_key = readSecretKey(document, file);
  }
  return document.finish(file && { ...settingsOf(document, file), secrets: secretsOf(file, filled, env) });
}

function settingsOf(document: Document, file: SettingsFile): Omit<Settings, "secrets"> {
  const { jwt, oidc, approvals, runs, audit, bounds } = file;
  const { message_bytes, requests_per_second, concurrent_calls, ...counts } = bounds;
  return {
    file: resolve(document.source.path),
    listen: listenOf(document, file),
    publicUrl: file.public_url?.replace(/\/+$/, ""),
    store: databaseAt(document, ["store"], file.store),
    mode: file.mode,
    pinnedNowMs: file.clock === undefined ? undefined : instantOf(document, file.clock),
    deadlineMs: file.deadline,
    policyPaths: file.policies.map((path, index) => findFile(document, ["policies", index], "policies", path)),
    upstreams: mapOf(file.upstreams, (name, entry) => upstreamSettings(document, name, entry, message_bytes)),
    identities: identitiesOf(document, file),
    jwt: jwt && { ...claimsOf(jwt), audience: jwt.audience, jwksUrl: jwt.jwks_url, scopes: jwt.scopes },
    oidc: oidc && { ...claimsOf(oidc), clientId: oidc.client_id, clientSecret: oidc.client_secret, scope: oidc.scope },
    console: consoleOf(document, file),
    approvals: {
      waitMs: approvals.wait ?? 40_000,
      firstWaitMs: approvals.wait === undefined ? 3000 : undefined,
      expireMs: approvals.expire,
      maxPending: approvals.max_pending,
    },
    runs: { expireMs: runs.expire, idleMs: runs.idle },
    channels: mapOf(file.channels, (name, entry) =>
      channelSettings(document, name, entry, Object.keys(file.identities)),
    ),
    audit: {
      keyFile: audit.key_file && absolute(document, audit.key_file),
      checkpointEveryMs: audit.checkpoint_every,
      retainMs: audit.retain,
    },
    secretKey: file.secret_key,
    secretKeyFile: file.secret_key_file && absolute(document, file.secret_key_file),
    allowedOrigins: file.allowed_origins.map((url) => new URL(url).origin),
    bounds: {
      messageBytes: message_bytes,
      requestsPerSecond: requests_per_second,
      concurrentCalls: concurrent_calls,
      ...counts,
    },
    logLevel: file.log_level,
  };
}

function mapOf<From, To>(entries: Record<string, From>, convert: (name: string, entry: From) => To): Map<string, To> {
  return new Map(Object.entries(entries).map(([name, entry]) => [name, convert(name, entry)]));
}

function claimsOf({ issuer, roles_claim, id_claim }: { issuer: string; roles_claim: string; id_claim: string }) {
  return { issuer, rolesClaim: roles_claim, idClaim: id_claim };
}

function consoleOf(document: Document, file: SettingsFile): Settings["console"] {
  const { enabled, session, key_sign_in } = file.console;
  if (enabled && !key_sign_in && !file.oidc)
    document.report(["console", "key_sign_in"], "nobody could sign in to the console", "add oidc, or allow keys");
  return { enabled, sessionMs: session, keySignIn: key_sign_in };
}

function listenOf(document: Document, file: SettingsFile): Settings["listen"] {
  const [, bracketed, named, port] = LISTEN_PATTERN.exec(file.listen) ?? [];
  const host = bracketed ?? named ?? "127.0.0.1";
  if (Number(port) > 65_535) document.report(["listen"], "there is no such port", "use one up to 65535");
  const hasAgent = Object.values(file.identities).some(({ roles }) => roles.includes("agent"));
  if (!isLoopback(host) && !hasAgent && !file.jwt) {
    const hint = "listen on 127.0.0.1, or add jwt or an identity with the role agent";
    document.report(["listen"], "listen is not a loopback address, and agents would need no credential", hint);
  }
  return { host, port: Number(port) };
}

function instantOf(document: Document, text: string): number {
  const [, day, time = "00:00", zone = "Z"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/.exec(text) ?? [];
  const epochMs = day === undefined ? NaN : Date.parse(`${day}T${time}${zone}`);
  if (Number.isNaN(epochMs)) document.report(["clock"], "clock must be a time", "write it like 2025-10-01T13:00:00Z");
  return epochMs;
}

function identitiesOf(document: Document, file: SettingsFile): Map<string, IdentitySettings> {
  const owners = new Map<string, string>();
  return mapOf(file.identities, (id, { key, key_sha256, roles }) => {
    const path = ["identities", id, key === undefined ? "key_sha256" : "key"];
    if (key !== undefined && key_sha256) document.report(path, `${id} has both key and key_sha256`, "keep one");
    const keyHash = key === undefined ? key_sha256?.toLowerCase() : sha256(key);
    const owner = keyHash && owners.get(keyHash);
    if (owner) document.report(path, `${id} has the same key as ${owner}`, "give each identity a key of its own");
    if (keyHash) owners.set(keyHash, id);
    return { id, roles, keyHash };
  });
}
