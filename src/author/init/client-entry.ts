import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { parseEnv } from "node:util";
import { z } from "zod";
import { messageOf } from "../../base/problem.js";
import { list, text } from "../../config/fields.js";

const strings = z.record(z.string(), z.string().nullable()).nullish();
const words = list(z.string()).nullish();

/** One server, in any client's spelling. Clients add keys of their own, which are no mistake. */
export const entrySchema = z.object({
  // opencode gives a list, and older versions of Zed a map.
  command: z.union([text, z.array(z.string()), z.object({ path: text, args: words, env: strings })]).optional(),
  args: words,
  env: strings,
  environment: strings,
  env_vars: list(z.union([text, z.object({ name: text })])).nullish(),
  envFile: text.optional(),
  cwd: text.nullish(),
  url: text.optional(),
  serverUrl: text.optional(),
  httpUrl: text.optional(),
  headers: strings,
  http_headers: strings,
  env_http_headers: strings,
  bearer_token_env_var: text.optional(),
  type: text.optional(),
});

type Entry = z.output<typeof entrySchema>;

/** One MCP server, spelt as readback.yaml spells an upstream. Its values may still hold secrets. */
export type Server = {
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  /** What its `envFile` holds. It is not a key of readback.yaml. */
  fileEnv?: Record<string, string>;
  cwd?: string;
  url?: string;
  headers?: Record<string, string>;
  transport?: "sse";
};

/** These say what is turned off, which is read elsewhere, or say nothing about the server. */
const NO_SETTING = /tools?(_?filter)?$|^(is)?(disabled?|enabled?|active)$|^(source|description|name)$/i;

/** The keys of an entry that readback.yaml does not get. */
export function ignoredKeys(entry: object): string[] {
  return Object.keys(entry).filter((key) => !Object.hasOwn(entrySchema.shape, key) && !NO_SETTING.test(key));
}

const given = (map: Entry["env"]): Record<string, string> =>
  Object.fromEntries(Object.entries(map ?? {}).flatMap(([name, value]) => (value === null ? [] : [[name, value]])));

/** The server, or why it cannot be taken over. */
export function serverOf(entry: Entry, workspace: string): Server | string {
  if (entry.command === undefined) return remoteOf(entry);
  const { path, args, env } = launchOf(entry.command);
  const line = [...(args ?? []), ...(entry.args ?? [])];
  if (line.includes("stdio") && [path, ...line].some((word) => /readback/.test(word))) return "it is Readback itself";
  const passed = (entry.env_vars ?? []).map((each) => (typeof each === "string" ? each : each.name));
  const server = {
    command: path,
    args: line,
    env: {
      ...Object.fromEntries(passed.map((name) => [name, `\${${name}:-}`])),
      ...given({ ...env, ...entry.environment, ...entry.env }),
    },
    cwd: resolve(workspace, entry.cwd ?? "."),
  };
  if (entry.envFile === undefined) return server;
  try {
    return {
      ...server,
      fileEnv: given({ ...parseEnv(readFileSync(resolve(workspace, entry.envFile), "utf8")) } as Entry["env"]),
    };
  } catch (error) {
    return `its envFile could not be read: ${messageOf(error)}`;
  }
}

function launchOf(command: NonNullable<Entry["command"]>): Pick<Entry, "args" | "env"> & { path: string } {
  if (typeof command === "string") return { path: command };
  return Array.isArray(command) ? { path: command[0] ?? "", args: command.slice(1) } : command;
}

function remoteOf(entry: Entry): Server | string {
  const url = entry.httpUrl ?? entry.url ?? entry.serverUrl;
  if (url === undefined) return "it has neither a command nor a url";
  const fromEnvironment = Object.entries(given(entry.env_http_headers)).map(
    ([name, from]) => [name, `\${${from}}`] as const,
  );
  const headers = {
    ...given({ ...entry.http_headers, ...entry.headers }),
    ...Object.fromEntries(fromEnvironment),
    ...(entry.bearer_token_env_var && { Authorization: `Bearer \${${entry.bearer_token_env_var}}` }),
  };
  return { url, headers, ...(entry.type === "sse" && { transport: "sse" }) };
}
