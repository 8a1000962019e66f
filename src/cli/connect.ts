import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { text } from "node:stream/consumers";
import type { Command } from "commander";
import { createSecretKeyFile, signInOnDesktop } from "../author/desktop-sign-in.js";
import { withUsers } from "../author/with-users.js";
import { didYouMean } from "../base/nearest.js";
import { UserError } from "../base/problem.js";
import { Refusal } from "../base/refusal.js";
import { isUsableName, NAME_RULE, visible } from "../base/visible.js";
import { desktopAgent } from "../config/agents.js";
import { loadSettings } from "../config/load.js";
import type { Settings } from "../config/settings.js";
import { isPerUser, type NewGrant, type PerUserUpstream } from "../upstream/users/grant.js";
import { pastedGrant } from "../upstream/users/pasted-token.js";
import { configOption, jsonOption, report } from "./options.js";

type Options = { config: string; as?: string; disconnect?: boolean; json?: boolean };
type Result = { upstream: string; user: string; connected: boolean; tools?: number | undefined };

export function define(command: Command): void {
  command
    .argument("<upstream>", "an upstream with user_auth; a token is read from standard input")
    .option("--as <user>", 'whose connection it is (default: the only agent, else "local")')
    .option("--disconnect", "remove the credential")
    .addOption(configOption())
    .addOption(jsonOption())
    .action(async (name: string, options: Options) => {
      let settings = loadSettings(options.config);
      const upstream = upstreamNamed(settings, name);
      const user = options.as ?? desktopAgent(settings).id;
      if (!isUsableName(user)) throw new UserError(`--as: a name has ${NAME_RULE}.`);
      if (settings.secretKey === undefined && settings.secretKeyFile !== undefined) {
        createSecretKeyFile(settings.secretKeyFile);
        settings = loadSettings(options.config);
      }
      const result = await withUsers(settings, async (upstreams): Promise<Result> => {
        if (options.disconnect) {
          await upstreams.disconnect(name, user);
          return { upstream: name, user, connected: false };
        }
        await upstreams.connect(name, user, await obtainGrant(upstream, settings));
        const problem = await upstreams.ready(name, user);
        if (problem && problem.problem !== "unavailable") {
          await upstreams.disconnect(name, user);
          const detail = problem.detail ? ` (${visible(problem.detail)})` : "";
          throw new UserError(`Not connected: the credential for ${name} was refused${detail}.`);
        }
        return { upstream: name, user, connected: true, tools: upstreams.toolsOf(name, user)?.length };
      });
      report(result, options.json, asText);
    });
}

function upstreamNamed({ upstreams }: Settings, name: string): PerUserUpstream {
  const upstream = upstreams.get(name);
  if (isPerUser(upstream)) return upstream;
  if (upstream) throw new UserError(`${name} has no user_auth in readback.yaml, so there is nothing to connect.`);
  const names = [...upstreams.values()].filter(isPerUser).map((each) => each.name);
  const hint = didYouMean(name, names) ?? `those with user_auth are: ${names.join(", ") || "none"}`;
  throw new UserError(`There is no upstream "${visible(name)}"; ${hint}`);
}

async function obtainGrant(upstream: PerUserUpstream, { listen }: Settings): Promise<NewGrant> {
  if (upstream.userAuth.kind === "oauth") return signInOnDesktop(upstream, listen.port);
  const token = process.stdin.isTTY ? await askUnseen(`Your token for ${upstream.name}: `) : await text(process.stdin);
  try {
    return pastedGrant(upstream, token);
  } catch (error) {
    throw error instanceof Refusal ? new UserError(`Not connected. ${error.message}`) : error;
  }
}

async function askUnseen(prompt: string): Promise<string> {
  process.stderr.write(prompt);
  const output = new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = createInterface({ input: process.stdin, output, terminal: true });
  try {
    return await terminal.question("");
  } finally {
    terminal.close();
    process.stderr.write("\n");
  }
}

function asText({ upstream, user, connected, tools }: Result): string {
  if (!connected) return visible(`Disconnected ${user} from ${upstream}.`);
  const listed = tools === undefined ? "" : ` It lists ${tools} tool${tools === 1 ? "" : "s"}.`;
  return visible(`Connected ${user} to ${upstream}.${listed}`);
}
