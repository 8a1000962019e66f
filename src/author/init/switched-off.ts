import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { Document } from "../../config/document.js";
import { maskValues } from "../../config/secrets.js";
import { readSource } from "../../config/source.js";

// Clients spell the same few switches in many ways, so a key is matched by its words, joined and in lower case.
const OFF = "(?:exclude|disable|deny|denied|disallow|block|hidden|forbidden)(?:e?d)?(?:list)?";
const ONLY = "(?:include|enable|allow)(?:e?d)?(?:list)?";
const SERVERS = "(?:mcp|mcpjson)?servers";
const SERVER_OFF = /^(?:options)?(?:is)?disabled?$/;
const SERVER_ON = /^(?:options)?(?:is)?(?:enabled?|active)$/;
const SERVERS_OFF = new RegExp(`^(?:mcp${OFF}|${OFF}${SERVERS})$`);
// Not enabledMcpjsonServers, which only saves a prompt.
const SERVERS_ONLY = new RegExp(`^(?:mcp${ONLY}|${ONLY}(?:mcp)?servers)$`);
const TOOLS_OFF = new RegExp(`^(?:${OFF}tools|tools?(?:filter)?${OFF}|permissionsdeny)$`);
const TOOLS_ONLY = new RegExp(`^(?:${ONLY}tools|tools?(?:filter)?${ONLY}|tools)$`);

/** Which of a server's tools the client offers. The names may hold `*`. */
export interface ToolFilter {
  off: string[];
  /** A tool must be in each of these lists. */
  only: string[][];
}

type Setting = [key: string, value: Json];

/** Where a client turns servers and tools off: in the server's entry, around it, and in its other settings files. */
export class Switches {
  readonly #root: Json;
  readonly #shared: Setting[];
  readonly #enablement: JsonObject[];

  constructor(file: string, root: Json, project: string) {
    this.#root = root;
    const scopes = [root, ...settingsFilesOf(file, project).map(readIfPresent)];
    this.#shared = scopes.flatMap((scope) => [...settingsIn(scope), ...settingsIn(at(at(scope, "projects"), project))]);
    const folders = isGemini(file) ? [dirname(file), join(homedir(), ".gemini")] : [];
    this.#enablement = folders.map((each) => readIfPresent(join(each, "mcp-server-enablement.json"))).filter(isObject);
  }

  /** opencode has them at the top of its file, and Zed in the agent's profile. */
  #toolStates(server: string): Json[] {
    const agent = at(this.#root, "agent");
    const chosen = at(agent, "default_profile");
    const profile = at(at(agent, "profiles"), typeof chosen === "string" ? chosen : "write");
    const own = (states: Json): Json =>
      Object.fromEntries(
        Object.entries(isObject(states) ? states : {})
          .filter(([name]) => name.startsWith(server) || name.includes("*"))
          .map(([name, state]) => [name === `${server}*` ? "*" : name, state]),
      );
    return [
      own(at(this.#root, "tools")),
      own(at(this.#root, "permission")),
      at(at(at(profile, "context_servers"), server), "tools"),
    ];
  }

  isServerOff(server: string, entry: Json): boolean {
    const names = (list: string[]): boolean => list.some((pattern) => matches(pattern, server));
    return (
      [entry, ...this.#enablement.map((states) => at(states, server.toLowerCase().trim()))].some(isOff) ||
      listsAt(this.#shared, SERVERS_OFF).some(names) ||
      !listsAt(this.#shared, SERVERS_ONLY).every(names)
    );
  }

  toolFilter(server: string, entry: Json): ToolFilter {
    const own = settingsIn(entry);
    const states = [at(entry, "tools"), ...this.#toolStates(server)].flatMap((each) =>
      Object.entries(isObject(each) ? each : {}),
    );
    const off = [
      ...listsAt([...own, ...this.#shared], TOOLS_OFF).flat(),
      ...states.flatMap(([tool, state]) => (isOff(state) || state === "deny" ? [tool] : [])),
    ];
    const unqualified = (list: string[]): string[] => list.flatMap((name) => toolPatterns(name, server));
    return { off: unqualified(off), only: listsAt(own, TOOLS_ONLY).map(unqualified) };
  }
}

export function isOffered({ off, only }: ToolFilter, tool: string): boolean {
  const names = (list: string[]): boolean => list.some((pattern) => matches(pattern, tool));
  return !names(off) && only.every(names);
}

const isGemini = (file: string): boolean => basename(dirname(resolve(file))) === ".gemini";

function settingsFilesOf(file: string, project: string): string[] {
  if (isGemini(file)) return [project, homedir()].map((folder) => join(folder, ".gemini/settings.json"));
  if (!/^\.(mcp|claude)\.json$/.test(basename(file))) return [];
  return [
    join(project, ".claude/settings.json"),
    join(project, ".claude/settings.local.json"),
    join(homedir(), ".claude/settings.json"),
    join(homedir(), ".claude.json"),
  ];
}

/** A file that cannot be parsed stops `init`, because it may turn something off. */
function readIfPresent(file: string): Json {
  if (!existsSync(file)) return null;
  const document = new Document(readSource(file), maskValues);
  return document.finish(document.value ?? null);
}

function at(value: Json, key: string): Json {
  return isObject(value) && Object.hasOwn(value, key) ? (value[key] ?? null) : null;
}

/** The keys of two levels, so that `mcp: { excluded }` and "mcp.excluded" are both mcpexcluded. */
function settingsIn(scope: Json): Setting[] {
  const entries = (value: Json): Setting[] =>
    Object.entries(isObject(value) ? value : {}).map(([key, inner]) => [
      key.toLowerCase().replaceAll(/[^a-z]/g, ""),
      inner,
    ]);
  return entries(scope).flatMap(([outer, value]): Setting[] => [
    [outer, value],
    ...entries(value).map(([key, inner]): Setting => [outer + key, inner]),
  ]);
}

function isOff(state: Json): boolean {
  const says = (value: Json, word: boolean): boolean => value === word || value === String(word);
  return (
    says(state, false) ||
    settingsIn(state).some(
      ([key, value]) => (SERVER_OFF.test(key) && says(value, true)) || (SERVER_ON.test(key) && says(value, false)),
    )
  );
}

function listsAt(settings: Setting[], keys: RegExp): string[][] {
  return settings.flatMap(([key, value]) => {
    const items = typeof value === "string" ? value.split(",") : value;
    if (!keys.test(key) || !Array.isArray(items)) return [];
    const names = items.map((item) => (isObject(item) ? (item.serverName ?? item.name) : item));
    return [names.filter((name) => typeof name === "string").map((name) => name.trim())];
  });
}

/** What an entry says of this server's tools: `tool`, `tool(…)`, `mcp__server`, `mcp__server__tool`, `server/tool`. */
function toolPatterns(entry: string, server: string): string[] {
  const name = entry.replace(/\(.*\)$/s, "");
  const spellings = [server, server.replaceAll(/[^\w-]/g, "_")];
  if (spellings.some((each) => name === `mcp__${each}` || name === `@${each}`)) return ["*"];
  const prefixes = [...spellings, "*"].flatMap((each) => [`mcp__${each}__`, `${each}__`, `${each}/`, `@${each}/`]);
  const short = spellings.flatMap((each) => [`mcp_${each}_`, `${each}_`, `${each}.`, `${each}:`]);
  const rests = [...prefixes, ...short]
    .filter((prefix) => name.startsWith(prefix))
    .map(({ length }) => name.slice(length));
  return /^mcp__?\*$/.test(name) ? ["*"] : [name, ...rests];
}

function matches(pattern: string, name: string): boolean {
  const source = pattern
    .replaceAll(/[^\w*?]/g, "\\$&")
    .replaceAll("?", ".")
    .replaceAll(/\*+/g, ".*");
  return new RegExp(`^${source}$`, "is").test(name);
}
