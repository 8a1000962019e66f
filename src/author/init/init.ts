import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { type JsonObject, sha256 } from "../../base/json.js";
import type { ToolDefinition } from "../../base/mcp.js";
import { ProblemsError, UserError } from "../../base/problem.js";
import { visible } from "../../base/visible.js";
import { buildRulebook } from "../../config/load.js";
import { readSettings } from "../../config/read-settings.js";
import type { Adapter } from "../../config/rulebook.js";
import type { Environment } from "../../config/variables.js";
import { type LiveTools, liveTools } from "../live-tools.js";
import { draftAdapter } from "./adapter.js";
import type { ClientConfig, Server } from "./client-config.js";
import { Credentials } from "./credentials.js";
import { shippedFor } from "./shipped.js";
import { KEY_FILE, KEY_FOLDER, type SignIns } from "./sign-in.js";
import { type Described, starterPolicy, starterTests } from "./starter.js";
import { isOffered } from "./switched-off.js";
import { yamlText } from "./yaml-text.js";

export interface UpstreamSummary {
  name: string;
  /** The shipped adapter that was copied, if one was. */
  shipped: string | undefined;
  /** A shipped adapter that fits, and was not copied because it needs a second upstream. */
  suggested: string | undefined;
  /** Whether its adapter holds guesses. */
  drafted: boolean;
  prefix: string | undefined;
  reads: number;
  writes: number;
  checked: number;
  irreversible: number;
  /** The tools that the client had turned off, which the policy does not allow. */
  disabled: string[];
  /** The tools whose names begin with `_`, which it does not allow either. */
  internal: string[];
}

export interface Project {
  /** By path, from the folder of readback.yaml. */
  files: Map<string, string>;
  upstreams: UpstreamSummary[];
  /** The servers that were left out, each with the reason. */
  skipped: Map<string, string>;
  /** What readback.yaml needs from the environment. */
  variables: string[];
  approverKey: string;
}

type Found = Omit<Described, "adapter"> & {
  name: string;
  entry: JsonObject;
  listed: readonly ToolDefinition[];
  /** Its adapter, if that is drafted from something other than its tools. */
  adapterText?: string;
};

/** Long enough for npx or docker to fetch a server. */
const FIRST_START = "2m";

const isInternal = (tool: string): boolean => tool.startsWith("_");

/** Asks each server for its tools and drafts the files. It writes nothing. */
export async function draftProject(
  { servers, filters, skipped: unusable }: ClientConfig,
  folder: string,
  configName: string,
  env: Environment,
  signIns?: SignIns,
): Promise<Project> {
  const credentials = new Credentials();
  const entries = [...upstreamNames(servers)].map(([name, [given, server]]) => ({
    name,
    filter: filters.get(given) ?? { off: [], only: [] },
    entry: entryOf(credentials.strip(name, server), folder),
  }));
  const filled = { ...env, ...Object.fromEntries(credentials.values) };
  const answers = await Promise.all(
    entries.map(({ name, entry }) => toolsOf(name, entry, join(folder, configName), filled)),
  );
  const found: Found[] = [];
  const skipped = new Map(unusable);
  for (const [index, each] of entries.entries()) {
    const answer = signIns ? await signIns.resolve(each.name, each.entry, answers[index], filled) : answers[index];
    if (!answer || !("tools" in answer)) {
      skipped.set(each.name, answer?.reason ?? "");
      continue;
    }
    const tools = answer.tools.filter(({ name }) => isOffered(each.filter, name) && !isInternal(name));
    const someOff = tools.length < answer.tools.length;
    const isFiltered = someOff || each.filter.only.some((list) => !list.includes("*"));
    if (someOff && tools.length === 0) skipped.set(each.name, "all of its tools are disabled");
    else found.push({ ...each, tools, listed: answer.tools, isFiltered });
  }
  if (found.length === 0) {
    const reasons = [...skipped].map(([name, reason]) => `\n  ${visible(`${name}: ${reason}`)}`);
    throw new UserError(`Nothing was written, because no server can be used.${reasons.join("")}`);
  }
  return { ...filesFor(found, configName), skipped };
}

/** Names that work in a condition, as in `my_desk.ticket(id)`, and as a file's name on any disk. */
export function upstreamNames(servers: ReadonlyMap<string, Server>): Map<string, [given: string, Server]> {
  const named = new Map<string, [string, Server]>();
  for (const [given, server] of servers) {
    const words = given
      .normalize("NFKD")
      .replaceAll(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? ["server"];
    const stem = words.join("_").replace(/^(?=\d|(args|tool|agent|user|run|history|now|today|item|result)$)/, "mcp_");
    let name = stem;
    for (let n = 2; named.has(name); n++) name = `${stem}_${n}`;
    named.set(name, [given, server]);
  }
  return named;
}

function entryOf(server: Server, folder: string): JsonObject {
  const isWorthSaying = ([key, value]: [string, unknown]): boolean =>
    key === "cwd" ? value !== folder : Object.keys(value ?? {}).length > 0;
  return Object.fromEntries(Object.entries(server).filter(isWorthSaying));
}

/** It goes through the loader, so that the server is started just as the proxy will start it. */
async function toolsOf(
  name: string,
  entry: JsonObject,
  path: string,
  env: Environment,
): Promise<LiveTools | undefined> {
  const text = JSON.stringify({ policies: [], upstreams: { [name]: { ...entry, timeout: FIRST_START } } });
  try {
    return (await liveTools(readSettings({ path, text }, env), [name])).get(name);
  } catch (error) {
    if (!(error instanceof ProblemsError)) throw error;
    return { reason: error.problems.map(({ message }) => message).join("; ") };
  }
}

export function filesFor(found: Found[], configName: string): Omit<Project, "skipped"> {
  const drafts = found.map((each) => {
    const known = each.adapterText === undefined ? shippedFor(each.listed) : undefined;
    const isOwn = (tool: ToolDefinition): boolean => each.listed.some(({ name }) => name === tool.name);
    const clashes = found.some((other) => other !== each && other.listed.some(isOwn));
    const prefix = clashes ? `${each.name}_` : undefined;
    const text = each.adapterText ?? known?.text ?? draftAdapter(each.name, each.tools, prefix);
    return {
      ...each,
      source: { path: `adapters/${each.name}.yaml`, text },
      shipped: known?.text === undefined ? undefined : known.name,
      suggested: known?.text === undefined ? known?.name : undefined,
      drafted: known?.hasDrafts ?? true,
      prefix,
    };
  });
  const sources = Object.fromEntries(drafts.map(({ name, source }) => [name, source]));
  const { adapters } = buildRulebook({ adapters: sources, policies: [] });
  const described = drafts.flatMap((draft): (typeof draft & Described)[] => {
    const adapter = adapters.get(draft.name);
    return adapter ? [{ ...draft, adapter }] : [];
  });
  const approverKey = `rbk_${randomBytes(24).toString("base64url")}`;
  const upstreams = Object.fromEntries(
    drafts.map(({ name, entry, source, prefix }) => [
      name,
      { ...entry, adapter: source.path, ...(prefix && { prefix }) },
    ]),
  );
  const hasUserAuth = found.some(({ entry }) => entry.user_auth);
  const config = yamlText(
    {
      ...(hasUserAuth && { secret_key_file: KEY_FILE }),
      policies: ["policies"],
      upstreams,
      identities: { approver: { key_sha256: sha256(approverKey), roles: ["approver"] } },
    },
    ["Drafted by `readback init`. It holds no secret: ${NAME} is filled from the environment."],
    [
      [["upstreams"], []],
      [["identities"], ["With no identity that has the role agent, callers on this machine are the agent `local`."]],
    ],
  );
  return {
    files: new Map([
      [configName, config],
      ...(hasUserAuth ? [[`${KEY_FOLDER}/.gitignore`, "*\n"] as const] : []),
      ...drafts.map(({ source }) => [source.path, source.text] as const),
      ["policies/starter.yaml", starterPolicy(described)],
      ["policies/starter.test.yaml", starterTests(described)],
    ]),
    upstreams: described.map(({ name, shipped, suggested, drafted, prefix, adapter, tools, listed }) => ({
      name,
      shipped,
      suggested,
      drafted,
      prefix,
      ...countsOf(adapter, tools),
      disabled: listed.filter((tool) => !tools.includes(tool) && !isInternal(tool.name)).map((tool) => tool.name),
      internal: listed.map((tool) => tool.name).filter(isInternal),
    })),
    variables: [
      ...new Set([...JSON.stringify(upstreams).matchAll(/(?<!\$)\$\{(\w+)(?::-)?\}/g)].map(([, name = ""]) => name)),
    ],
    approverKey,
  };
}

function countsOf(
  adapter: Adapter,
  offered: readonly ToolDefinition[],
): Pick<UpstreamSummary, "reads" | "writes" | "checked" | "irreversible"> {
  const tools = offered.map(({ name }) => adapter.tools.get(name) ?? []);
  const writes = tools
    .map((entries) => entries.filter(({ effect }) => effect !== "read"))
    .filter(({ length }) => length > 0);
  return {
    reads: tools.length - writes.length,
    writes: writes.length,
    checked: writes.filter((entries) => entries.some(({ checks }) => checks.length > 0)).length,
    irreversible: writes.filter((entries) => entries.every(({ effect }) => effect === "irreversible")).length,
  };
}
