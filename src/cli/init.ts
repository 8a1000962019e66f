import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Command } from "commander";
import { stringify as toToml } from "smol-toml";
import { type ClientConfig, readClientConfig, serverOfCommand } from "../author/init/client-config.js";
import { draftDatabaseProject, isDatabaseUrl } from "../author/init/database.js";
import { hookSettings } from "../author/init/hooks.js";
import { draftProject, type UpstreamSummary } from "../author/init/init.js";
import { SignIns } from "../author/init/sign-in.js";
import type { ApiOptions } from "../author/openapi/project.js";
import { messageOf, UserError } from "../base/problem.js";
import { PACKAGE_ROOT } from "../base/version.js";
import { visible } from "../base/visible.js";
import { shownPath } from "../config/source.js";
import { configOption, jsonOption, report } from "./options.js";

type Options = { config: string; from?: string; name?: string; signIn?: boolean; json?: boolean } & Partial<ApiOptions>;

interface Result {
  files: string[];
  upstreams: UpstreamSummary[];
  skipped: Record<string, string>;
  /** By server: the client's settings that readback.yaml did not get. */
  ignored: Record<string, string[]>;
  notes: string[];
  variables: string[];
  /** The servers that ask for a sign-in, and have not had one. */
  to_connect: string[];
  approver_key: string;
  client: object;
  hooks: object;
}

const DEFAULT_CLIENT_CONFIGS = [
  "mcp.json",
  ".mcp.json",
  ".cursor/mcp.json",
  ".vscode/mcp.json",
  ".gemini/settings.json",
  ".codex/config.toml",
  "opencode.json",
  "opencode.jsonc",
  ".zed/settings.json",
];

export function define(command: Command): void {
  command
    .usage("[options] [-- <server's command line or URL>]")
    .argument("[server...]", "the command line or URL of one MCP server, or a postgres:// URL")
    .option("--from <file>", `a client's config (default: the first of ${DEFAULT_CLIENT_CONFIGS.join(", ")})`)
    .option("--name <name>", "what to call the server of a command line, or the API")
    .option("--openapi <file>", "guard a REST API, from its OpenAPI or Swagger file")
    .option("--url <url>", "the API's base URL")
    .option("--only <pattern>", "only operations with this name, tag or path; may be repeated", collect)
    .option("--header <header>", "'Name: value' to send with every request to the API; may be repeated", collect)
    .option("--sign-in", "sign in to each server that asks, without a question first")
    .addOption(configOption())
    .addOption(jsonOption())
    .action(async (words: string[], options: Options) => {
      const config = resolve(options.config);
      const folder = dirname(config);
      refuseToOverwrite([config]);
      const signIns = new SignIns(config, options.signIn);
      const { project, notes, client } = await draft(words, options, folder, basename(config), signIns);
      const files = [...project.files].map(([path, text]) => ({ path: join(folder, path), text }));
      refuseToOverwrite(files.map(({ path }) => path));
      for (const { path } of files) makeFolder(dirname(path));
      for (const { path, text } of files) writeFileSync(path, text, { flag: "wx" });
      const result = {
        files: files.map(({ path }) => shownPath(path)),
        upstreams: project.upstreams,
        skipped: Object.fromEntries(project.skipped),
        ignored: Object.fromEntries([...(client.ignored ?? [])].filter(([, keys]) => keys.length > 0)),
        notes,
        variables: project.variables,
        to_connect: await signIns.store(),
        approver_key: project.approverKey,
        client: { [client.section]: { readback: clientEntry(config, project.variables, client.section) } },
        hooks: hookSettings(programWords(), config),
      };
      report<Result>(result, options.json, asText);
    });
}

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

async function draft(words: string[], options: Options, folder: string, configName: string, signIns: SignIns) {
  const { openapi, url, only, header, from } = options;
  if (openapi === undefined) {
    if (url ?? only ?? header) throw new UserError("--url, --only and --header go with --openapi.");
    const [database = "", other] = from === undefined ? words : [from, ...words];
    if (other === undefined && isDatabaseUrl(database)) {
      const project = await draftDatabaseProject(database, options.name, folder, configName);
      return { project, notes: [], client: { section: "mcpServers", ignored: undefined } };
    }
    const client = clientOf(words, options);
    makeFolder(folder);
    return { project: await draftProject(client, folder, configName, process.env, signIns), notes: [], client };
  }
  if (words.length > 0 || from !== undefined) throw new UserError("Give --openapi or MCP servers, not both.");
  const { draftApiProject } = await import("../author/openapi/project.js");
  const { notes, ...project } = draftApiProject({ ...options, openapi }, folder, configName);
  return { project, notes, client: { section: "mcpServers", ignored: undefined } };
}

function clientOf(words: string[], { from, name }: Options): ClientConfig {
  if (words.length > 0 && from !== undefined) throw new UserError("Give --from or a server's command line, not both.");
  if (words.length > 0) return serverOfCommand(words, name);
  const file = from ?? DEFAULT_CLIENT_CONFIGS.find((place) => existsSync(place));
  if (file !== undefined) return readClientConfig(file);
  throw new UserError("Name the servers: `readback init --from mcp.json`, or `readback init -- npx -y some-server`.");
}

function refuseToOverwrite(paths: string[]): void {
  const taken = paths.filter((path) => existsSync(path)).map(shownPath);
  if (taken.length === 0) return;
  throw new UserError(
    `Nothing was written, because init never overwrites a file: ${taken.join(", ")}. Move it, or give --config a path in another folder.`,
  );
}

function makeFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true });
  } catch (error) {
    throw new UserError(
      `Nothing was written, because the folder ${shownPath(path)} could not be created: ${messageOf(error)}`,
    );
  }
}

/** Absolute paths, because a desktop client starts in another folder and with another PATH. */
function programWords(): [string, ...string[]] {
  const isTemporary = PACKAGE_ROOT.includes("_npx");
  return isTemporary ? ["npx", "-y", "readback-mcp"] : [process.execPath, join(PACKAGE_ROOT, "dist/cli/main.js")];
}

function clientEntry(config: string, variables: string[], section: string): object {
  const [command, ...start] = programWords();
  const args = [...start, "stdio", "--config", config];
  const env = variables.length > 0 ? Object.fromEntries(variables.map((name) => [name, "<its value>"])) : undefined;
  const isOpencode = section === "mcp";
  if (isOpencode) return { type: "local", command: [command, ...args], ...(env && { environment: env }) };
  return { command, args, ...(env && { env }) };
}

function asText({
  files,
  upstreams,
  skipped,
  ignored,
  notes,
  variables,
  to_connect,
  approver_key,
  client,
  hooks,
}: Result): string {
  const summaries = upstreams.map((upstream) => {
    const { name, shipped, suggested, drafted, prefix, reads, writes, checked, irreversible } = upstream;
    const origin = [
      shipped && `the shipped adapter ${shipped}`,
      drafted && "drafts: go through each REVIEW in its adapter",
    ]
      .filter(Boolean)
      .join(", and ");
    const renamed = prefix ? ` Its tools now start with ${prefix}, because another server has the same names.` : "";
    const better = suggested
      ? ` The shipped adapter ${suggested} fits, but needs a second upstream: see adapters/${suggested}.md.`
      : "";
    return `${name}: reads ${reads}, writes ${writes}, read back ${checked}, held for approval ${irreversible} (${origin || "built-in tools"}).${renamed}${better}`;
  });
  const blocks = [
    ["Wrote", ...files.map((file) => `  ${file}`)],
    summaries,
    notes.map((note) => visible(note)),
    upstreams
      .filter(({ disabled }) => disabled.length > 0)
      .map(({ name, disabled }) => visible(`Not allowed in ${name}, as in your client: ${disabled.join(", ")}`)),
    upstreams
      .filter(({ internal }) => internal.length > 0)
      .map(({ name, internal }) =>
        visible(`Not allowed in ${name}, as their names begin with _: ${internal.join(", ")}`),
      ),
    Object.entries(skipped).map(([name, reason]) => visible(`Left out ${name}: ${reason}`)),
    Object.entries(ignored).map(([name, keys]) =>
      visible(`Settings of ${name} that were left out: ${keys.join(", ")}`),
    ),
    to_connect.map(
      (name) =>
        `${name} asks for a sign-in: run \`readback connect ${name}\`. Its tools are not known yet, so each call to it waits for a person. To have its adapter drafted, run init with --sign-in instead.`,
    ),
    variables.length > 0
      ? [`No secret was saved. Set these environment variables wherever Readback runs: ${variables.join(", ")}`]
      : [],
    ["The approver's key is shown only now. Keep it where the agent cannot read it:", `  READBACK_KEY=${approver_key}`],
    [
      "In your client's config, put this in place of the servers that it now guards:",
      "mcp_servers" in client ? toToml(client).trim() : JSON.stringify(client, null, 2),
    ],
    [
      "To stop Claude Code or Codex from ending a turn on a write that is not confirmed, add this to .claude/settings.json or .codex/hooks.json:",
      `  ${JSON.stringify({ hooks })}`,
    ],
    ["Next: `readback check`, `readback test`, and `readback pin` to notice when a tool changes."],
  ];
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
