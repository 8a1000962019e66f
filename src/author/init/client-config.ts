import { homedir } from "node:os";
import { basename, dirname, resolve } from "node:path";
import { parse as parseToml, TomlError } from "smol-toml";
import { z } from "zod";
import { isObject, type Json } from "../../base/json.js";
import { UserError } from "../../base/problem.js";
import { Document } from "../../config/document.js";
import type { Path } from "../../config/schema-issues.js";
import { maskValues } from "../../config/secrets.js";
import { readSource } from "../../config/source.js";
import { entrySchema, ignoredKeys, type Server, serverOf } from "./client-entry.js";
import { Switches, type ToolFilter } from "./switched-off.js";

export type { Server };

const LAUNCHER =
  /^(-.*|.*=.*|[A-Z_]+|npx|node|bunx?|pnpm|yarn|dlx|deno|uvx?|pipx|python[\d.]*|docker|podman|run|exec|env)$/;
const NO_NAME = /^(|\d+|mcp|server|index|main|cli|dist|build|src|bin|api|www|[cm]?[jt]s|py|latest)$/;

/** Where clients list their servers. */
const SECTIONS = [
  ["mcpServers"],
  ["servers"],
  ["mcp", "servers"],
  ["mcp.servers"],
  ["mcp_servers"],
  ["context_servers"],
  ["mcp"],
];

export interface ClientConfig {
  /** The key under which this client lists its servers. */
  section: string;
  servers: Map<string, Server>;
  /** By server: the tools that the client has turned off. */
  filters: Map<string, ToolFilter>;
  /** The servers that cannot be taken over, each with the reason. */
  skipped: Map<string, string>;
  /** By server: the settings that are not carried over. */
  ignored?: Map<string, string[]>;
}

/** Reads the MCP servers of Claude Desktop, Claude Code, Codex, Cursor, Gemini CLI, opencode, VS Code, Windsurf or Zed. */
export function readClientConfig(file: string): ClientConfig {
  const document = documentOf(file);
  const root = document.finish(document.value);
  const listsServers = (path: Path): boolean =>
    path.join() === "mcp" ? Object.values(mapAt(root, path)).some(isObject) : Object.keys(mapAt(root, path)).length > 0;
  // Claude Code has the user's servers and each project's in one file, and the project's win.
  const scopes = [SECTIONS.find(listsServers), ["projects", process.cwd(), "mcpServers"]];
  const paths = scopes.filter((path) => path !== undefined).filter(listsServers);
  const skipped = ofOtherProjects(root);
  if (!paths[0] && skipped.size === 0)
    throw new UserError(
      `${document.source.path} names no MCP server under "mcpServers" or "servers", nor where Codex, Zed or opencode would`,
    );
  for (const path of paths) {
    const nested = path.reduceRight<z.ZodType>(
      (inner, key) => z.object({ [key]: inner }),
      z.record(z.string(), entrySchema),
    );
    document.finish(document.parse(nested));
  }
  const key = paths[0]?.at(-1) ?? "mcpServers";
  const section = key === "mcp.servers" ? "servers" : key;
  const project = projectOf(file);
  const isGemini = basename(dirname(resolve(file))) === ".gemini";
  document.mapText((value) => translateVariables(respell(value, section, isGemini), project));

  const config = { section, servers: new Map<string, Server>(), filters: new Map<string, ToolFilter>(), skipped };
  const ignored = new Map<string, string[]>();
  const switches = new Switches(file, root, project);
  for (const [name, value] of new Map(paths.flatMap((path) => Object.entries(mapAt(document.value, path))))) {
    const server = switches.isServerOff(name, value) ? "it is disabled" : serverOf(entrySchema.parse(value), project);
    config.filters.set(name, switches.toolFilter(name, value));
    if (typeof server === "string") skipped.set(name, server);
    else {
      config.servers.set(name, server);
      ignored.set(name, ignoredKeys(mapAt(value, [])));
    }
  }
  return { ...config, ignored };
}

function documentOf(file: string): Document {
  const source = readSource(file);
  if (!file.endsWith(".toml")) return new Document(source, maskValues);
  try {
    const text = JSON.stringify(parseToml(source.text), null, 2);
    return new Document({ path: `${source.path} (as JSON)`, text }, maskValues);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes lines, which may hold a secret.
    throw new UserError(`${source.path}:${error.line}:${error.column}  ${error.message.split("\n")[0]}`);
  }
}

/** The folder in which the client starts its servers. A user's own settings serve whichever project is open. */
function projectOf(file: string): string {
  const parent = dirname(resolve(file));
  const isUsers = [homedir(), resolve(homedir(), ".config"), resolve(homedir(), ".codeium")].includes(dirname(parent));
  if (
    basename(file) === ".claude.json" ||
    (isUsers && /^(\.gemini|\.codex|zed|opencode|windsurf)$/.test(basename(parent)))
  )
    return process.cwd();
  return /^\.(vscode|cursor|gemini|codex|zed|opencode)$/.test(basename(parent)) ? dirname(parent) : parent;
}

function ofOtherProjects(root: Json): Map<string, string> {
  const others = Object.keys(mapAt(root, ["projects"])).filter((project) => project !== process.cwd());
  return new Map(
    others.flatMap((project) =>
      Object.keys(mapAt(root, ["projects", project, "mcpServers"])).map((name) => [
        `${name} of ${project}`,
        "it belongs to another project; run init in that folder",
      ]),
    ),
  );
}

/** Gemini CLI also takes `$NAME`, opencode has `{env:NAME}`, and Codex and Zed fill in nothing. */
function respell(value: string, section: string, isGemini: boolean): string {
  if (isGemini) return value.replaceAll(/\$([A-Za-z_]\w*)/g, (_, name: string) => `\${${name}}`);
  if (section === "mcp") return value.replaceAll(/(?<!\$)\{(?=env:|file:)/g, () => "${");
  return /^(mcp|context)_servers$/.test(section) ? value.replaceAll("${", () => "$${") : value;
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
  return value.replaceAll(
    /(?<!\$)\$\{(?:(env|input):)?([^}:]+)\}/g,
    (whole, source: string | undefined, name: string) => {
      if (source === undefined) return known.get(name) ?? whole;
      return `\${${source === "env" ? name : name.replaceAll(/\W/g, "_").toUpperCase()}}`;
    },
  );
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
