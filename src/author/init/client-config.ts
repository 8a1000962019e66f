import { homedir } from "node:os";
import { basename, dirname, resolve } from "node:path";
import { z } from "zod";
import { isObject, type Json } from "../../base/json.js";
import { UserError } from "../../base/problem.js";
import { Document } from "../../config/document.js";
import { list, text } from "../../config/fields.js";
import type { Path } from "../../config/schema-issues.js";
import { maskValues } from "../../config/secrets.js";
import { readSource } from "../../config/source.js";
import { Switches, type ToolFilter } from "./switched-off.js";

const LAUNCHER =
  /^(-.*|.*=.*|[A-Z_]+|npx|node|bunx?|pnpm|yarn|dlx|deno|uvx?|pipx|python[\d.]*|docker|podman|run|exec|env)$/;
const NO_NAME = /^(|\d+|mcp|server|index|main|cli|dist|build|src|bin|api|www|[cm]?[jt]s|py|latest)$/;

const strings = z.record(z.string(), z.string().nullable());

// Clients add keys of their own, which are no concern of ours.
const serverSchema = z.object({
  command: text.optional(),
  args: list(z.string()).nullish(),
  env: strings.nullish(),
  cwd: text.nullish(),
  envFile: text.optional(),
  url: text.optional(),
  serverUrl: text.optional(),
  httpUrl: text.optional(),
  headers: strings.nullish(),
  type: text.optional(),
});

/** One MCP server, spelt as readback.yaml spells an upstream. Its values may still hold secrets. */
export type Server = {
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  cwd?: string;
  url?: string;
  headers?: Record<string, string>;
  transport?: "sse";
};

export interface ClientConfig {
  /** The key under which this client lists its servers. */
  section: string;
  servers: Map<string, Server>;
  /** By server: the tools that the client has turned off. */
  filters: Map<string, ToolFilter>;
  /** The servers that cannot be taken over, each with the reason. */
  skipped: Map<string, string>;
}

/** Reads the MCP servers of Claude Desktop, Claude Code, Cursor, VS Code and clients like them. */
export function readClientConfig(file: string): ClientConfig {
  const document = new Document(readSource(file), maskValues);
  const parent = dirname(resolve(file));
  const workspace = /^\.(vscode|cursor|gemini)$/.test(basename(parent)) ? dirname(parent) : parent;
  const sections = [
    ["projects", process.cwd(), "mcpServers"],
    ["mcpServers"],
    ["servers"],
    ["mcp", "servers"],
    ["mcp.servers"],
  ];
  const root = document.finish(document.value);
  const path = sections.find((each) => Object.keys(mapAt(root, each)).length > 0);
  if (!path) throw new UserError(`${document.source.path} names no MCP server under "mcpServers" or "servers"`);
  const nested = path.reduceRight<z.ZodType>(
    (inner, key) => z.object({ [key]: inner }),
    z.record(z.string(), serverSchema),
  );
  document.finish(document.parse(nested));
  document.mapText((value) => translateVariables(value, workspace));

  const config: ClientConfig = {
    section: path.includes("mcpServers") ? "mcpServers" : "servers",
    servers: new Map(),
    filters: new Map(),
    skipped: new Map(),
  };
  const project = path[0] === "projects" ? process.cwd() : workspace;
  const switches = new Switches(file, root, basename(file) === ".claude.json" ? process.cwd() : project);
  for (const [name, value] of Object.entries(mapAt(document.value, path))) {
    const entry = serverSchema.parse(value);
    const server = serverOf(entry, project);
    const reason = switches.isServerOff(name, value) ? "it is disabled" : whySkipped(entry, server);
    config.filters.set(name, switches.toolFilter(name, value));
    if (reason === undefined) config.servers.set(name, server);
    else config.skipped.set(name, reason);
  }
  return config;
}

function mapAt(root: Json | undefined, path: Path): Record<string, Json> {
  const value = path.reduce((inner, key) => (isObject(inner) ? inner[key] : undefined), root);
  return isObject(value) ? value : {};
}

/** VS Code and Cursor have variables of their own. */
function translateVariables(value: string, workspace: string): string {
  const known = new Map([
    ["workspaceFolder", workspace],
    ["workspaceFolderBasename", basename(workspace)],
    ["userHome", homedir()],
    ["pathSeparator", "/"],
    ["/", "/"],
  ]);
  return value.replaceAll(/\$\{(?:(env|input):)?([^}:]+)\}/g, (whole, source: string | undefined, name: string) => {
    if (source === undefined) return known.get(name) ?? whole;
    return `\${${source === "env" ? name : name.replaceAll(/\W/g, "_").toUpperCase()}}`;
  });
}

function serverOf(entry: z.output<typeof serverSchema>, workspace: string): Server {
  const given = (map: typeof entry.env): Record<string, string> =>
    Object.fromEntries(Object.entries(map ?? {}).flatMap(([name, value]) => (value === null ? [] : [[name, value]])));
  if (entry.command === undefined) {
    const url = entry.url ?? entry.serverUrl ?? entry.httpUrl;
    return { url, headers: given(entry.headers), ...(entry.type === "sse" && { transport: "sse" }) };
  }
  return {
    command: entry.command,
    args: entry.args ?? [],
    env: given(entry.env),
    cwd: resolve(workspace, entry.cwd ?? "."),
  };
}

function whySkipped(entry: z.output<typeof serverSchema>, { command, args = [], url }: Server): string | undefined {
  if (command === undefined && url === undefined) return "it has neither a command nor a url";
  if (entry.envFile) return "it takes its environment from envFile; name those variables under env";
  const isOurs = args.includes("stdio") && [command, ...args].some((word) => /readback/.test(word ?? ""));
  return isOurs ? "it is Readback itself" : undefined;
}

/** One server from its command line or URL. Unless it is given a name, it is named after its package or host. */
export function serverOfCommand([command = "", ...args]: string[], name: string | undefined): ClientConfig {
  const isRemote = /^https?:\/\//.test(command) && URL.canParse(command);
  const server = isRemote ? { url: command } : { command, args, cwd: process.cwd() };
  const program = [command, ...args].find((word) => !LAUNCHER.test(basename(word))) ?? "";
  const parts = (
    isRemote ? new URL(command).hostname.replace(/\.\w+$/, "") : program.replace(/(?<=.)@[\w.^~-]*$/, "")
  ).split("/");
  const names = parts.map((part) =>
    part
      .split(/[^A-Za-z\d]+/)
      .filter((word) => !NO_NAME.test(word))
      .join("_"),
  );
  const servers = new Map([[name ?? names.findLast((each) => each !== "") ?? "server", server]]);
  return { section: "mcpServers", servers, filters: new Map(), skipped: new Map() };
}
