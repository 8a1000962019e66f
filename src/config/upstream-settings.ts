import type { Document } from "./document.js";
import { absolute, databaseAt, findFile } from "./paths.js";
import type { UpstreamSettings } from "./settings.js";
import type { SettingsFile } from "./settings-schema.js";
import { userAuthOf } from "./user-auth.js";

type Entry = SettingsFile["upstreams"][string];

const DEFAULT_MAX_ROWS = 1000;
const DEFAULT_MAX_CHANGES = 10_000;

const MCP_KEYS = ["prefix", "sampling", "transport", "type"];
const KEYS_OF_KIND = new Map([
  ["command", ["args", "env", "cwd", ...MCP_KEYS]],
  ["url", ["headers", "user_auth", "oauth", ...MCP_KEYS]],
  ["sql", ["max_rows", "tools", "max_changes", "prefix"]],
  ["http", ["headers", "user_auth", "max_bytes", "openapi", "prefix"]],
]);

export function upstreamSettings(document: Document, name: string, entry: Entry, maxBytes: number): UpstreamSettings {
  const path = ["upstreams", name];
  checkKeys(document, name, entry);
  const adapterPath = entry.adapter && findFile(document, [...path, "adapter"], "adapters", entry.adapter);
  const base = { name, adapterPath, timeoutMs: entry.timeout };
  const mcp = { ...base, prefix: entry.prefix ?? "", sampling: entry.sampling ?? false };
  const { command = "", url, sql, http, oauth } = entry;
  const headers = entry.headers ?? {};
  const userAuth = userAuthOf(document, name, entry);
  if (sql !== undefined) {
    const database = databaseAt(document, [...path, "sql"], sql);
    const source = { ...base, kind: "sql" as const, database, maxRows: entry.max_rows ?? DEFAULT_MAX_ROWS };
    if (!entry.tools) return source;
    if (database.kind !== "postgres")
      document.report([...path, "tools"], '"tools" needs PostgreSQL', "give a postgres:// URL, or remove it");
    return { ...source, maxChanges: entry.max_changes ?? DEFAULT_MAX_CHANGES, prefix: mcp.prefix };
  }
  if (http !== undefined) {
    const api = {
      ...base,
      kind: "http" as const,
      userAuth,
      baseUrl: http,
      headers,
      maxBytes: entry.max_bytes ?? maxBytes,
    };
    if (entry.openapi === undefined) return api;
    if (/^https?:/i.test(entry.openapi))
      document.report([...path, "openapi"], "the OpenAPI file is never fetched", "download it, and give its path");
    return { ...api, openapi: { file: absolute(document, entry.openapi) }, prefix: mcp.prefix };
  }
  if (url === undefined) {
    return {
      ...mcp,
      kind: "stdio",
      // A bare name is looked for on PATH.
      command: /[/\\]/.test(command) ? absolute(document, command) : command,
      args: entry.args ?? [],
      env: entry.env ?? {},
      cwd: absolute(document, entry.cwd ?? "."),
    };
  }
  const transport = entry.transport ?? entry.type ?? "auto";
  return {
    ...mcp,
    kind: "remote",
    userAuth,
    url,
    headers,
    transport: transport === "auto" || transport === "sse" ? transport : "http",
    oauth: oauth && {
      tokenUrl: oauth.token_url,
      clientId: oauth.client_id,
      clientSecret: oauth.client_secret,
      scope: oauth.scope,
      resource: oauth.resource,
    },
  };
}

function checkKeys(document: Document, name: string, entry: Entry): void {
  const path = ["upstreams", name];
  const kind = Object.keys(entry).find((key) => KEYS_OF_KIND.has(key));
  if (kind === undefined) {
    return document.report(path, `the upstream ${name} does not say where it is`, "give it command, url, sql or http");
  }
  const allowed = [kind, "adapter", "timeout", ...(KEYS_OF_KIND.get(kind) ?? [])];
  for (const key of Object.keys(entry).filter((each) => !allowed.includes(each))) {
    const at = document.keyAt([...path, key]);
    document.report(path, `"${key}" does not go with "${kind}"`, "remove one of the two", at);
  }
  const transport = entry.transport ?? entry.type ?? "auto";
  if (transport !== "auto" && (transport === "stdio") !== (kind === "command")) {
    const at = [...path, entry.transport ? "transport" : "type"];
    document.report(at, `the transport ${transport} does not go with "${kind}"`, "leave it out");
  }
}
